from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    book, counted = [], []
    for n in range(240):
        part, units = f"P{n:04}", rng.randint(10, 200)
        batch = None if n == 7 or rng.random() < 0.04 else f"L{rng.randint(10, 99)}"
        book.append((part, batch, units, n % 29 == 0))
        if n % 31 != 3:
            first = rng.randint(1, units - 1)
            counted += [
                (part, batch, 1, first),
                (part, batch, 2, units - first + rng.choice([0, 0, 0, 1, 6])),
            ]
    write_csv(folder / "book.csv", "part batch units written_off", book)
    write_csv(folder / "counted.csv", "part batch shelf units", counted)
