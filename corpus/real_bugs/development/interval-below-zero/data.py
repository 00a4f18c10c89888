from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pipes = [
        (f"G{n:02}", rng.choice(["coast", "fens", "moor"]), rng.choice([10.0, 12.5]))
        for n in range(14)
    ]
    scans = []
    for _ in range(450):
        pipe, _, nominal = rng.choice(pipes)
        scans.append((pipe, rng.randrange(6000), round(nominal * rng.uniform(0.25, 1), 2)))
    scans.append((rng.choice(pipes)[0], rng.randrange(200), 3.1))
    rng.shuffle(scans)
    write_csv(folder / "pipes.csv", "pipe region nominal_mm", pipes)
    write_csv(folder / "scans.csv", "pipe metre wall_mm", scans)
