from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    loads = []
    for n in range(260):
        kg = rng.randrange(5000, 10_500, 20)
        weights = (
            (None, rng.choice([None, 7000, 7500, 8000])) if rng.random() < 0.08 else (kg, None)
        )
        loads.append(
            (n, rng.choice(["glass", "paper", "garden", "refuse"]), rng.randint(1, 5), *weights)
        )
    write_csv(folder / "loads.csv", "ticket round week kg estimate", loads)
