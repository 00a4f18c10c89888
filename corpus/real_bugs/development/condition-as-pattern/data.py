from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    leases = []
    for n in range(280):
        rent = rng.randrange(600, 1800, 25)
        leases.append(
            (
                f"L{n:03}",
                f"{rng.choice('ABCDabcd')}{rng.randint(5, 60)}",
                None if rng.random() < 0.04 else f"tenant-{rng.randrange(9000):04}",
                rent,
                rent * rng.choices([1, 2, 3], [10, 8, 1])[0],
                rng.choices([3, 6, 12, 24, 48], [1, 8, 20, 8, 1])[0],
                rng.choice(["signed", "signed", "draft", "ended"]),
            )
        )
    leases[21] = ("L021", "B14", "tenant-0412", 900, 3600, 12, "signed")
    write_csv(folder / "leases.csv", "lease flat tenant rent deposit months state", leases)
