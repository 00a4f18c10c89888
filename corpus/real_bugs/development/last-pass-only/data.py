from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    harvests = [
        (
            rng.randint(2020, 2023),
            f"H{rng.randrange(40):02}",
            rng.randint(4, 10),
            rng.randint(80, 250) / 10,
            rng.randint(15, 22),
        )
        for _ in range(360)
    ]
    write_csv(folder / "harvests.csv", "season hive frames gross_kg moisture", harvests)
    write_csv(
        folder / "hives.csv",
        "hive apiary since",
        [
            (f"H{n:02}", rng.choice(["orchard", "clover", "moor", "roof"]), rng.randint(2017, 2022))
            for n in range(40)
        ],
    )
