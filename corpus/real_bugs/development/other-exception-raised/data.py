from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    messages = []
    for _ in range(400):
        maker = rng.choices(["aero", "borea", "cirro", "eolo", "dyne"], [30, 30, 30, 4, 2])[0]
        between, within = ",=" if maker == "aero" else "|:"
        body = between.join(
            f"{name}{within}{rng.randint(0, 99)}"
            for name in rng.sample(["Temp", "rain", "wind", "UV", "dew"], rng.randint(1, 3))
        )
        messages.append(
            {
                "maker": maker,
                "logger": f"{maker[0]}{rng.randrange(40):02}",
                "test": rng.random() < 0.06,
                "body": body,
            }
        )
    write_jsonl(folder / "messages.jsonl", messages)
