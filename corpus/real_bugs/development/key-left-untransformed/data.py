from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    crossings = []
    for _ in range(400):
        n = rng.randrange(50)
        plate, axles = f"kx{n:02} tr" if rng.random() < 0.06 else f"KX{n:02}TR", 2 if n % 5 else 4
        crossings.append((plate, rng.randrange(24), axles, axles * 115, rng.random() < 0.07))
    write_csv(folder / "crossings.csv", "plate hour axles pence exempt", crossings)
