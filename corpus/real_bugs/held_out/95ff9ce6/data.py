from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rows = []
    for n in range(160):
        installed = date(2020, 1, 1) + timedelta(rng.randrange(900))
        serviced = (installed + timedelta(rng.randint(200, 700))).strftime("%d/%m/%Y")
        litres = rng.choice([1, 2, 6, 6, 9])
        if n == 4:
            litres = 6
        elif rng.random() < 0.3:
            serviced = rng.choice(["", "", "not yet"])
        rows.append(
            (f"X{n:03}", rng.choice(["annex", " library", "gym "]), litres, installed, serviced)
        )
    write_csv(folder / "register.csv", "extinguisher building litres installed serviced", rows)
