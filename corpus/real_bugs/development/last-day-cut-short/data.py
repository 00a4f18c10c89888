from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    docks = [(f"D{n:02}", ["centre", "beach", "campus", "station"][n % 4]) for n in range(12)]
    parkings = [
        (f"S{n:02}", datetime(2025, 8, 31) + timedelta(minutes=minute), rng.choice(docks)[0])
        for n in range(30)
        for minute in rng.sample(range(9 * 1440), rng.randint(6, 16))
    ]
    parkings.sort(key=lambda parking: parking[1])
    write_csv(folder / "docks.csv", "dock zone", docks)
    write_csv(folder / "parkings.csv", "scooter parked dock", parkings)
