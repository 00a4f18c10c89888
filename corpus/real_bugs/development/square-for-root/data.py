from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    assets = [
        (
            rng.choice(["abbey", "castle", "meadow", "quay", "ridge", "weir"]),
            f"A{n:03}",
            rng.choice(["tree", "tree", "tree", "lamp", "bench"]),
            round(rng.uniform(0, 110), 1),
            round(rng.uniform(0, 110), 1),
            rng.choice(["standing"] * 9 + ["removed"]),
        )
        for n in range(360)
    ]
    write_csv(folder / "assets.csv", "park asset kind east north state", assets)
