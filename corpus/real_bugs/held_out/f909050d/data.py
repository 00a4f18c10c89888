from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    apiaries = ["orchard", "heath", "rooftop", "meadow", "copse"]
    hives = [(f"H{n:02}", apiaries[n % 5]) for n in range(30)]
    harvests = [
        (
            rng.choice(hives)[0],
            rng.choice([2022, 2023, 2023]),
            rng.randint(40, 110) / 4,
            rng.randint(12, 20) / 4,
        )
        for _ in range(200)
    ]
    write_csv(folder / "hives.csv", "hive apiary", hives)
    write_csv(folder / "harvests.csv", "hive season full_kg empty_kg", harvests)
