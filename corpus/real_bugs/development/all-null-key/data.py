from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    people = [
        (
            f"M{n:03}" if n % 3 == 0 else None,
            f"p{n}@example.org" if n % 2 == 0 else None,
            f"Person {n}",
        )
        for n in range(50)
    ]
    gifts, web, slips = [], [], []
    for n in range(320):
        received = date(2024, 11, 1) + timedelta(rng.randrange(400))
        gifts.append((n, received, rng.randrange(500, 20_000, 50), rng.random() < 0.04))
        person = (None, None, None) if rng.random() < 0.03 else rng.choice(people)
        rng.choice([web, slips]).append((n, *person))
    write_csv(folder / "gifts.csv", "gift received cents refunded", gifts)
    write_csv(folder / "web.csv", "gift member email name", web)
    write_csv(folder / "slips.csv", "gift member email name", slips)
