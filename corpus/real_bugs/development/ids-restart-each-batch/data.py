from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    cards = rng.sample(range(10000, 99999), 70)
    loans = [(n, rng.choice(cards), rng.randint(0, 42)) for n in range(300)]
    write_csv(folder / "loans.csv", "loan card days", loans)
