from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    trees = [
        (
            f"T{n:04}",
            f"w{rng.randrange(8)}",
            rng.choice(["plane", "lime", "rowan", "birch"]),
            rng.choice(["good", "good", "fair", "poor"]),
            rng.randint(8, 260),
        )
        for n in range(360)
    ]
    write_csv(folder / "council.csv", "tag ward species condition girth_cm", trees[:310])
    write_csv(
        folder / "contractor.csv",
        "tag ward condition species girth_cm",
        [
            (tag, ward, condition, species, girth)
            for tag, ward, species, condition, girth in trees[310:]
        ],
    )
    write_csv(
        folder / "wards.csv",
        "ward district",
        [(f"W{n}", ["old town", "riverside"][n % 2]) for n in range(8)],
    )
