from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    budgets = [
        (f"G{n:02}", year, heading, rng.randrange(2000, 20000, 500))
        for n in range(45)
        for year in (2023, 2024)
        for heading in ("staff", "travel")
        if year == 2023 or n % 14 != 5
    ]
    write_csv(folder / "budgets.csv", "grant year heading pounds", budgets)
    write_csv(
        folder / "invoices.csv",
        "grant year pounds disputed",
        [
            (
                f"G{rng.randrange(42):02}",
                rng.choice([2023, 2024, 2024]),
                rng.randint(100, 6000),
                rng.random() < 0.06,
            )
            for _ in range(340)
        ],
    )
