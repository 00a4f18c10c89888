from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    sales = [
        (
            f"T{n:03}",
            rng.choice(["matinee", "evening", "late", "studio"]),
            rng.randint(1, 6),
            rng.choice([1200, 2450, 3800]),
            rng.random() < 0.05,
        )
        for n in range(320)
    ]
    refunds = [
        (f"F{n:02}", sale[0], rng.randint(1, sale[2]), rng.random() < 0.8)
        for n, sale in enumerate(rng.sample(sales, 40))
    ]
    write_csv(folder / "sales.csv", "sale show seats pence voided", sales)
    write_csv(folder / "refunds.csv", "refund sale seats_back approved", refunds)
