from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    periods = ["2023-04", "2023-10", "2024-04"]
    returns = [(f"K{n:02}", period, rng.random() < 0.85) for n in range(14) for period in periods]
    members = []
    for n in range(14):
        for number in range(rng.randint(6, 20)):
            age = rng.randint(12, 75)
            members += [
                (f"K{n:02}", f"M{n:02}{number:02}", period, age)
                for period in periods[: rng.choice([1, 2, 3, 3, 3])]
            ]
    write_csv(folder / "returns.csv", "club period complete", returns)
    write_csv(folder / "members.csv", "club member period age", members)
