from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    books = []
    for n in range(220):
        bay = rng.choice(["HS1", "HS12", "GE4", "GE41", "M22", "PH7", "LT30"])
        slot = f"{rng.randint(1, 9)}{rng.choice('ABCD')}{rng.choice('LR')}"
        withdrawn = rng.random() < 0.07
        if n % 25 == 12:
            bay, withdrawn = rng.choice(["M2", "Q5"]), False
        elif rng.random() < 0.1:
            slot = ""
        mark = (bay + rng.choice([" ", ""]) + slot).strip()
        books.append((f"B{n:03}", rng.choice([mark, mark.lower()]), str(withdrawn).lower()))
    write_csv(folder / "books.csv", "book mark withdrawn", books)
