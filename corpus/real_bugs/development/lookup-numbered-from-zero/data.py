from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    parcels = [
        (
            f"P{n:04}",
            rng.choice(["Crewe", "Derby", "Exeter", "Perth"]),
            None if rng.random() < 0.06 else f"AB{rng.randint(10, 56)}",
            rng.choices([0, 320, 495, 880], [1, 5, 5, 3])[0],
            rng.randint(15, 130),
            rng.randint(200, 23000),
        )
        for n in range(300)
    ]
    write_csv(folder / "parcels.csv", "parcel depot postcode postage length_cm grams", parcels)
