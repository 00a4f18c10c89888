from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    write_csv(
        folder / "orders.csv",
        "order wine cases loose held",
        [
            (
                f"O{rng.randrange(120):03}",
                f"W{rng.randrange(60):02}",
                rng.randint(0, 3),
                rng.randint(1, 5),
                rng.random() < 0.1,
            )
            for _ in range(300)
        ],
    )
    write_csv(
        folder / "bins.csv",
        "wine vault rack bottles",
        [(f"W{n:02}", rng.choice("abc"), f"{n + 1:02}", rng.randint(10, 150)) for n in range(60)],
    )
