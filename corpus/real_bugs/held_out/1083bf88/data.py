from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    replies = [
        (
            f"P{n:03}",
            rng.random() < 0.9,
            rng.randint(4, 9) + rng.choice([0.25, 0.5, 0.75]) if rng.random() < 0.93 else None,
            rng.randint(0, 4),
            rng.choice(["0", "1", "2", "3", "1.5", "a few", None]),
        )
        for n in range(150)
    ]
    write_csv(
        folder / "replies.csv",
        "person consent hours_slept wakings coffees",
        replies + rng.sample(replies, 6),
    )
