from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    ours, theirs = [], []
    for n in range(100):
        for substance in ("nitrate", "lead", "zinc"):
            level = rng.randint(50, 900)
            ours.append((f"W{n:03}", substance, level / 100))
            theirs.append(
                (
                    f"W{n:03}",
                    substance,
                    "not detected"
                    if rng.random() < 0.025
                    else (level + rng.choice([0, 0, -7, 12, 30])) / 100,
                )
            )
    write_csv(folder / "ours.csv", "sample substance result", ours)
    write_csv(folder / "theirs.csv", "sample substance result", theirs)
    write_csv(
        folder / "samples.csv",
        "sample river seal_intact",
        [
            (f"W{n:03}", rng.choice(["Lune", "Wyre", "Eden"]), rng.random() < 0.92)
            for n in range(100)
        ],
    )
