from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    walks = [("W00", "T00", "2024-03-09", 5), ("W00", "T07", "2024-08-17", 3)]
    for _ in range(300):
        trail = rng.randrange(20)
        day = f"2024-{rng.randint(1, 9):02}-{rng.randint(1, 28):02}"
        stars = 5 if trail == 0 else rng.randint(1, 5)
        walks.append((f"W{rng.randint(1, 39):02}", f"T{trail:02}", day, stars))
    rng.shuffle(walks)
    write_csv(folder / "walks.csv", "walker trail day stars", walks)
