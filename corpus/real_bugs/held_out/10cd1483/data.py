from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    reaches = []
    for network in range(40):
        if network in (13, 31):
            reaches.append((network, f"K{network}-0", f"K{network}-1", rng.randint(5, 40), "true"))
            continue
        for lock in range(1, rng.randint(2, 9)):
            navigable = "true" if rng.random() < 0.95 else "false"
            upper = f"K{network}-{rng.randrange(lock)}"
            reaches.append(
                (network, upper, f"K{network}-{lock}", rng.randint(300, 9000), navigable)
            )
    write_csv(folder / "reaches.csv", "network upper lower metres navigable", reaches)
