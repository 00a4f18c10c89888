from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    plans = [("basic", 180), ("insured", 240), ("heated", 310)]
    units = [(f"U{n:03}", n % 3, rng.random() < 0.05) for n in range(70)]
    contracts = []
    for unit, _, _ in units:
        starts = date(2025, 2, 10) + timedelta(rng.randrange(40))
        for _ in range(rng.randint(1, 3)):
            ends = starts + timedelta(rng.randint(30, 90))
            contracts.append((unit, rng.choice(plans)[0], starts, ends))
            starts = ends + timedelta(rng.choice([0, 0, 0, 6]))
    write_csv(folder / "plans.csv", "plan cents_per_day", plans)
    write_csv(folder / "units.csv", "unit floor own_use", units)
    write_csv(folder / "contracts.csv", "unit plan starts ends", contracts)
