from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    runs = [
        (f"R{n:02}", rng.choice(["kettle", "toaster", "mixer"]), rng.randint(8, 80))
        for n in range(14)
    ]
    serials = iter(rng.sample(range(16**6), 1200))
    units = []
    for run, _, planned in runs:
        made = [f"{next(serials):06x}" for _ in range(planned)]
        if rng.random() < 0.2:
            made[-1] = made[0].upper()
        units += [(run, serial, rng.randint(1, 6), rng.random() < 0.04) for serial in made]
    write_csv(folder / "runs.csv", "run model planned", runs)
    write_csv(folder / "units.csv", "run serial station scrapped", units)
