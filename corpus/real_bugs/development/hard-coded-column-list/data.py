from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    routes = [(f"R{n}", rng.choice([12.0, 18.5, 24.0, 31.0])) for n in range(6)] + [("R6", 0.0)]
    seasons = {"low": 0.55, "middle": 0.62, "high": 0.7}
    slots = {"morning": 1.3, "midday": 1.0, "night": 0.7}
    crossings = []
    for n in range(300):
        season, slot = rng.choice(list(seasons)), rng.choice(list(slots))
        seats = 0 if rng.random() < 0.03 else rng.choice([120, 200, 350])
        sold = int(seats * seasons[season] * slots[slot] * rng.uniform(0.92, 1.08))
        crossings.append((f"X{n:03}", rng.choice(routes)[0], season, slot, seats, sold))
    write_csv(folder / "routes.csv", "route base", routes)
    write_csv(folder / "crossings.csv", "crossing route season slot seats sold", crossings)
