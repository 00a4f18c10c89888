from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    parcels = []
    for n in range(350):
        day = rng.randint(3, 22)
        arrived = (
            None
            if rng.random() < 0.08
            else f"2024-05-{day + rng.randint(-2, 4):02} {rng.randint(8, 19):02}:30:00"
        )
        parcels.append(
            (
                n,
                f"{rng.choice(['ZX1', 'ZX4', 'QY12', 'QY7'])} {rng.randint(1, 9)}AB",
                rng.choice(["next-day", "economy"]),
                f"2024-05-{day:02} 18:00:00",
                arrived,
            )
        )
    write_csv(folder / "parcels.csv", "parcel postcode service promised_at delivered_at", parcels)
