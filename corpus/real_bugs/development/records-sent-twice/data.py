from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    readings = []
    for store in range(5):
        for day in range(1, 5):
            batch = [
                (
                    f"Z{store}",
                    f"2024-03-0{day} {hour:02}:00:00",
                    None if rng.random() < 0.02 else rng.randint(-230, -130) / 10,
                    rng.random() < 0.1,
                )
                for hour in range(24)
            ]
            readings += batch + (batch[-rng.randint(3, 6) :] if (store + day) % 6 == 0 else [])
    write_csv(folder / "readings.csv", "store taken celsius door_open", readings)
    write_csv(
        folder / "stores.csv",
        "store site in_service",
        [(f"Z{n}", rng.choice(["port", "inland"]), n != 1) for n in range(5)],
    )
