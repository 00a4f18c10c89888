from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    bakes = [
        (f"B{shop:02}", f"2024-10-{day:02}", rng.randint(80, 200))
        for shop in range(1, 11)
        for day in range(1, 21)
    ]
    tills = [(shop, day, baked - rng.randint(0, 35)) for shop, day, baked in bakes]
    write_csv(folder / "bakes.csv", "shop day baked", bakes)
    write_csv(folder / "tills.csv", "shop day sold", tills)
    write_csv(folder / "details.csv", "branch detail setting", [])
