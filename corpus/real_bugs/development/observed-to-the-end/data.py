from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    plantings, monitoring, diagnoses = [], [], []
    for n in range(180):
        tree, planted = f"T{n:03}", date(2018, 10, 1) + timedelta(rng.randrange(900))
        watched = 400 if n == 12 else rng.randint(300, 1800)
        plantings.append((tree, rng.choice(["ash", "box", "lime", "rowan"]), planted, n % 9 != 4))
        monitoring.append((tree, planted + timedelta(watched)))
        if n == 12 or rng.random() < 0.45:
            disease = "blight" if n == 12 else rng.choice(["blight", "blight", "canker", "rust"])
            diagnoses.append((tree, planted + timedelta(rng.randint(40, watched)), disease))
    write_csv(folder / "plantings.csv", "tree species planted scheme", plantings)
    write_csv(folder / "monitoring.csv", "tree last_visit", monitoring)
    write_csv(folder / "diagnoses.csv", "tree found disease", diagnoses)
