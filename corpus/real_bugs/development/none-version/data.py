from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    lifts = [(f"L{n:03}", rng.choice(["full", "full", "parts-only"])) for n in range(60)]
    own, bought = ["door-drive", "brake-unit", "load-sensor"], ["intercom", "display", "fan"]
    unversioned = {rng.choice(own), rng.choice(bought)}
    callouts = []
    for n in range(700):
        components = []
        for name in rng.sample(own + bought, rng.randint(1, 3)):
            firmware = rng.choice(["1.8", "2.4", "3.0", "3.2", "4.1", "12.0"])
            if name in unversioned and rng.random() < 0.1:
                firmware = None
            components.append({"name": name, "firmware": firmware, "faulted": rng.random() < 0.6})
        callouts.append(
            {"callout_id": n, "lift_id": rng.choice(lifts)[0], "components": components}
        )
    write_csv(folder / "lifts.csv", "lift_id contract", lifts)
    write_jsonl(folder / "callouts.jsonl", callouts)
