from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    trolleys = [(f"T{n}", rng.choice(["east", "west"]), str(n != 3).lower()) for n in range(6)]
    scans = [
        (
            f"S{n:04}",
            rng.choice(trolleys)[0],
            rng.choice(["R1", "R2", "R3"]),
            rng.randrange(50_000),
            rng.randint(30, 99),
            rng.randint(20, 66),
        )
        for n in range(240)
    ]
    write_csv(folder / "trolleys.csv", "trolley depot calibrated", trolleys)
    write_csv(folder / "scans.csv", "scan trolley route metre signal speed", scans)
