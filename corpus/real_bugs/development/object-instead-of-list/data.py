from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    docks = [(f"D{n:02}", rng.choice(["Arrow", "Kestrel", "Mule"])) for n in range(20)]
    parcels = [
        (
            f"X{n:04}",
            rng.choice(docks)[0],
            rng.choice(["standard"] * 7 + ["express"]),
            rng.randint(80, 9000),
            rng.choice(["packed", "packed", "picking"]),
        )
        for n in range(260)
    ]
    write_csv(folder / "docks.csv", "dock carrier", docks)
    write_csv(folder / "parcels.csv", "parcel dock service grams state", parcels)
