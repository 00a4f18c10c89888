from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    subjects = ["Rivers", "Bridges", "Orchards", "Maps", "Lanterns", "Harbours"]
    entries = []
    for n in range(220):
        isbn, year = f"978-1-{40_000 + n}", rng.randint(1970, 2020)
        title = f"{rng.choice(subjects)} volume {n}"
        entries.append((f"B{n:03}", isbn, title, year, f"S{n}", rng.randint(1 if n == 0 else 0, 6)))
        if n == 0 or rng.random() < 0.3:
            other = None if n == 0 else rng.choice([isbn, isbn.replace("-", ""), f"979-{n}", None])
            spelling = title.upper() if n == 0 or rng.random() < 0.7 else f"The {title}"
            shelfmark = rng.choice([f"S{n}", f"T{n}"])
            entries.append((f"B{n:03}x", other, spelling, year, shelfmark, rng.randint(1, 3)))
    rng.shuffle(entries)
    write_csv(folder / "entries.csv", "entry isbn title year shelfmark copies", entries)
