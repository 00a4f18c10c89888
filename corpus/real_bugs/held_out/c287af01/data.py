from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    clubs = ["Otters", "Seals", "Terns", "Pike"]
    entrants = [
        (entry, rng.choice(clubs), rng.choice(["confirmed", "confirmed", "confirmed", "waiting"]))
        for entry in sorted(rng.sample(range(1, 400), 110))
    ]
    write_csv(folder / "entrants.csv", "entry club status", entrants)
