from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    stations = [
        (
            f"G{n:03}",
            f"n{rng.randrange(9)}",
            None if rng.random() < 0.04 else rng.choice(["wind", "solar", "gas", "hydro"]),
            None if rng.random() < 0.03 else rng.choice(["public", "private"]),
            rng.randrange(100, 9000, 100),
        )
        for n in range(300)
    ]
    write_csv(folder / "stations.csv", "station node fuel ownership kilowatts", stations)
    write_csv(
        folder / "nodes.csv",
        "node region",
        [(f"N{n}", rng.choice(["coast", "upland", "plain"])) for n in range(9)],
    )
