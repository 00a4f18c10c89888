from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    factors = {"sloop": 1.0, "ketch": 0.9, "cutter": 0.75, "trimaran": 1.4}
    finishes = []
    for n in range(220):
        design = rng.choice(list(factors))
        finishes.append(
            (
                f"Y{n:03}",
                design,
                int(rng.randint(600, 1000) / factors[design]),
                rng.choice([None, None, 0, 15]),
                rng.random() < 0.08,
            )
        )
    finishes[42] = ("Y042", "cutter", 790, None, False)
    write_csv(folder / "finishes.csv", "yacht design minutes penalty retired", finishes)
    write_csv(folder / "designs.csv", "design factor", factors.items())
