from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    usual = {"chiffchaff": 62, "wheatear": 70, "sand martin": 74, "lapwing": 41, "curlew": 48}
    sightings = [("S000", "chiffchaff", datetime(2023, 3, 1, 9), True)]
    for n in range(1, 300):
        bird = rng.choice(list(usual))
        seen = datetime(rng.randint(2020, 2024), 1, 1, rng.randint(7, 16)) + timedelta(
            usual[bird] + rng.randint(-15, 15)
        )
        sightings.append((f"S{n:03}", bird, seen, rng.random() < 0.9))
    write_csv(folder / "sightings.csv", "sighting species seen_at confirmed", sightings)
    write_csv(folder / "species.csv", "species usual_day", usual.items())
