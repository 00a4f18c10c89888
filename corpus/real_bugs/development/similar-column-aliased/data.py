from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    returns = [
        (f"N{n:03}", year, rng.randint(25, 90), rng.randint(4, 15), rng.choice([None, 0, 1, 3]))
        for n in range(110)
        for year in range(2021, rng.randint(2023, 2025))
    ]
    write_csv(
        folder / "returns.csv",
        "setting_reference year q4_how_many_people_attend_on_a_weekday "
        "q9_how_many_people_work_on_a_weekday q11_how_many_agency_workers",
        returns,
    )
    write_csv(
        folder / "register.csv",
        "nursery borough rooms licensed",
        [
            (f"N{n:03}", rng.choice(["north", "mid", "south"]), rng.randint(2, 6), n % 10 != 3)
            for n in range(120)
        ],
    )
