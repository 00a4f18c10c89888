from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    hires = [
        (
            f"H{n:04}",
            f"{rng.choice('dD')}{rng.randrange(10)}",
            rng.choice(["casual", "pass"]),
            rng.randint(3, 70),
            rng.randint(100, 1500) / 100,
            rng.choice(["ended"] * 9 + ["refunded"]),
        )
        for n in range(380)
    ]
    write_csv(folder / "hires.csv", "hire dock tariff minutes paid outcome", hires)
    write_csv(
        folder / "docks.csv",
        "dock zone",
        [(f"D{n}", rng.choice(["centre", "campus"])) for n in range(8)],
    )
