from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    sparse = rng.sample(range(20, 240), 3)
    boreholes = []
    for n in range(240):
        methods = ["logger"] * rng.randint(1, 4) + ["dip"] * (
            1 if n in sparse else rng.randint(2, 4)
        )
        if n not in sparse and rng.random() < 0.04:
            methods = ["dip"]
        rng.shuffle(methods)
        depth = rng.randint(300, 2500)
        boreholes.append(
            {
                "borehole": f"BH{n:03}",
                "aquifer": rng.choice(["chalk", "gravel", "sandstone", "limestone"]),
                "active": n in sparse or rng.random() < 0.9,
                "days": sorted(rng.sample(range(90), len(methods))),
                "methods": methods,
                "levels": [round(depth + rng.uniform(-25, 25), 1) for _ in methods],
            }
        )
    write_jsonl(folder / "boreholes.jsonl", boreholes)
