from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    walls = ["quarry", "mill", "chapel", "depot", "arch"]
    proposals = [
        (wall, f"{wall[0]}{member:02}", f"R{route:02}", rng.random() < 0.1)
        for size, wall in enumerate(walls, 1)
        for member in range(25)
        for route in rng.sample(range(40), rng.randint(1, size + 1))
    ]
    write_csv(folder / "proposals.csv", "wall member route dismissed", proposals)
    write_csv(
        folder / "votes.csv",
        "route grade",
        [
            (f"R{n:02}", 0 if vote == 3 and n % 4 == 0 else rng.randint(1, 9))
            for n in range(40)
            for vote in range(4)
        ],
    )
