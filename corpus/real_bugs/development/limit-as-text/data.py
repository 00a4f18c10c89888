from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    venues = [f"V{n:02}" for n in range(14)]
    terms = []
    for venue in venues:
        terms.append((venue, "ward", rng.choice(["castle", "riverside", "parks"])))
        terms.append((venue, "max_decibels", rng.choice([85, 92.5, 96, 102])))
    readings = [
        (
            rng.choice(venues),
            f"2024-08-{rng.randint(1, 31):02}",
            round(rng.gauss(88, 7), 1),
            rng.random() < 0.93,
        )
        for _ in range(320)
    ]
    write_csv(folder / "licences.csv", "venue term wording", terms)
    write_csv(folder / "readings.csv", "venue night decibels calibrated", readings)
