from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pools = [(f"P{n:02}", rng.choice(["Ashby", "Brill", "Corfe"]), n % 6 != 5) for n in range(14)]
    samples = [
        (
            f"S{n:03}",
            rng.choice(pools)[0],
            round(rng.uniform(0.3, 2.5), 1),
            round(rng.gauss(7.4, 0.25), 1),
            round(rng.uniform(0.05, 0.65), 2),
        )
        for n in range(260)
    ]
    samples[10] = ("S010", "P01", 1.4, 7.3, 0.2)
    write_csv(folder / "pools.csv", "pool town open", pools)
    write_csv(folder / "samples.csv", "sample pool chlorine ph turbidity", samples)
