from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    entries, best = [], 3000
    for n in range(240):
        best += rng.randint(1, 9)
        fee = "paid" if n <= 20 or rng.random() < 0.9 else "due"
        entries.append((f"E{n:03}", rng.choice(["Avon", "Dales", "Solent", "Wolds"]), best, fee))
    rng.shuffle(entries)
    write_csv(folder / "entries.csv", "entry club best_seconds fee", entries)
