from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    orders = [
        (
            f"O{n:04}",
            rng.randint(20, rng.choice([100, 2000, 12000])),
            rng.random() < 0.08,
            rng.random() < 0.9,
        )
        for n in range(240)
    ]
    write_csv(folder / "orders.csv", "ref grams islands paid", orders)
