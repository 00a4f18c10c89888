from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    paths = []
    for massif in range(22):
        if massif == 9:
            links = [(n, n + 1) for n in range(rng.randint(28, 34))]
        else:
            size = rng.randint(4, 7)
            links = [(a, b) for b in range(size) for a in range(b) if a == 0 or rng.random() < 0.4]
        for a, b in links:
            paths.append(
                (f"M{massif:02}", f"H{massif:02}{a:02}", f"H{massif:02}{b:02}", rng.randint(1, 4))
            )
        paths.append((f"M{massif:02}", f"H{massif:02}00", f"H{massif:02}99", rng.randint(5, 6)))
    rng.shuffle(paths)
    write_csv(folder / "paths.csv", "massif start finish grade", paths)
