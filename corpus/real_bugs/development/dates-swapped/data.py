from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    stays, works = [], []
    for n in range(280):
        stay = f"S{n:04}"
        arrived = date(2023, 1, 1) + timedelta(rng.randrange(330))
        booking = rng.choice(["planned-annual", "planned-survey", "breakdown"])
        dock = rng.choice(["east", "west", "floating"])
        stays.append((stay, dock, booking, arrived, arrived + timedelta(rng.randint(4, 20))))
        started = arrived + timedelta(rng.choice([0, 0, 0, 1, 1, 2, 3]))
        for position in range(1, rng.choice([1, 2, 2, 2, 3, 3])):
            trade = rng.choice(["hull", "engine", "rigging"])
            works.append((stay, position, trade, started + timedelta(position - 1)))
    write_csv(folder / "stays.csv", "stay dock booking arrived sailed", stays)
    write_csv(folder / "works.csv", "stay position trade started", works)
