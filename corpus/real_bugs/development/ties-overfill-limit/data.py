from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    kinds = ["umbrella", "phone", "keys", "glove", "wallet", "book", "scarf"]
    finds = []
    for n in range(450):
        kind = rng.choices(kinds, [12, 8, 5, 3, 2, 1, 1])[0]
        written = rng.choice([kind, kind.title(), kind.upper()])
        finds.append((n, f"station-{rng.randint(1, 10):02}", written, rng.random() < 0.25))
    write_csv(folder / "finds.csv", "find station kind claimed", finds)
