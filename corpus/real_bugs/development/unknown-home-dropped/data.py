from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    desks = [
        (f"D{n}", f"library-{n % 4}", ["north", "south", "east", "north"][n % 4]) for n in range(8)
    ]
    every = [desk for desk, _, _ in desks] + ["van"]
    loans = []
    for n in range(70):
        favourite = rng.choice(every)
        for _ in range(rng.randint(3, 9)):
            loans.append(
                (
                    f"C{n:03}",
                    rng.randint(4, 6),
                    favourite if rng.random() < 0.6 else rng.choice(every),
                    rng.randint(1, 6),
                )
            )
    write_csv(folder / "desks.csv", "desk library district", desks)
    write_csv(folder / "loans.csv", "card month desk books", loans)
