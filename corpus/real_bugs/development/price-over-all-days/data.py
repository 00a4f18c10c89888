from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    plans, prices, leases = [], [], []
    for n in range(12):
        first = rng.randint(1, 9)
        months = range(first, first + (3 if n % 4 == 0 else 1))
        opens, closes = date(2023, first, 1), date(2023, months.stop, 1) - timedelta(1)
        plans.append((f"P{n:02}", "deposit" if n == 11 else "rent", opens, closes))
        prices += [
            (f"P{n:02}", date(2023, month, 1), rng.randint(30, 120) * 100) for month in months
        ]
    for n in range(200):
        plan, _, opens, closes = rng.choice(plans)
        moved_in = opens + timedelta(rng.randint(0, (closes - opens).days))
        leases.append(
            (f"L{n:03}", plan, moved_in, min(closes, moved_in + timedelta(rng.randint(3, 30))))
        )
    write_csv(folder / "plans.csv", "plan kind opens closes", plans)
    write_csv(folder / "prices.csv", "plan priced_on monthly_pence", prices)
    write_csv(folder / "leases.csv", "lease plan moved_in moved_out", leases)
