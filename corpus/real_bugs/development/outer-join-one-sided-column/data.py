from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    farms = [(f"R{n % 4}", f"F{n:02}", rng.choice(["Dale", "Moss", "Firth"])) for n in range(16)]
    pickups = [
        (day, *farm, rng.randint(300, 2500), round(rng.uniform(2, 6.3), 1))
        for day in range(1, 13)
        for farm in farms
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2]))
    ]
    spills = [
        (day, f"R{n}", rng.randint(5, 60))
        for day in range(1, 13)
        for n in range(4)
        if rng.random() < 0.7
    ]
    write_csv(folder / "pickups.csv", "day route farm haulier litres celsius", pickups)
    write_csv(folder / "spills.csv", "day route spilt", spills)
    write_csv(folder / "appointed.csv", "route farm haulier", farms[:4])
