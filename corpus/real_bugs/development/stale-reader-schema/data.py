from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    summaries = []
    for _ in range(300):
        loads = rng.randint(1, 9)
        summaries.append(
            (
                f"hotel-{rng.randrange(8)}",
                rng.choice(["sheets", "towels", "aprons", "rags"]),
                rng.choice(["canal", "mill", "quay"]),
                rng.choice(["hot", "warm", "gentle", "null"]),
                rng.choice(["early", "late", "night"]),
                loads,
                round(loads * rng.uniform(14, 22), 1),
            )
        )
    write_csv(
        folder / "summaries.csv", "customer linen laundry programme shift loads kilos", summaries
    )
