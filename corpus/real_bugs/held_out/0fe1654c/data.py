from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    cards, visits = [], []
    for n in range(105):
        issued = date(2024, 4 if n < 90 else 3, rng.randint(1, 28))
        cards.append((f"C{n:03}", ["Quayside", "Uplands", "Market"][n % 3], issued))
        for offset in rng.sample(range(18), rng.randint(1, 4)):
            visits.append((f"C{n:03}", issued + timedelta(offset), rng.randint(0, 5)))
    write_csv(folder / "cards.csv", "card branch issued", cards)
    write_csv(folder / "visits.csv", "holder day borrowed", visits)
