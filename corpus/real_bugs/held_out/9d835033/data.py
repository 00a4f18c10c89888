from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    valleys = ["ash", "birch", "elm", "yew"]

    def place() -> list[float]:
        return [round(rng.uniform(0, 10), 1) for _ in range(2)]

    gauges = [(f"G{n:02}", valleys[n % 4], *place(), rng.randint(2, 60)) for n in range(24)]
    farms = [[f"F{n:03}", rng.choice(valleys), *place()] for n in range(90)]
    for farm in rng.sample(farms, 2):
        farm[2] = round(rng.uniform(23, 28), 1)
    write_csv(folder / "gauges.csv", "id valley east north rain", gauges)
    write_csv(folder / "farms.csv", "id valley east north", farms)
