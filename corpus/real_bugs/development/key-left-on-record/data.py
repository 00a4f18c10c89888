from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    clubs = {f"B{n:03}": rng.choice([None, "Harriers", "Striders", "Pacers"]) for n in range(160)}
    forms = []
    for _ in range(260):
        bib = rng.choice(list(clubs))
        distance = rng.choice(["5k", "10k", "half"])
        payment = rng.choice(["paid", "paid", "paid", "declined"])
        forms.append((bib if rng.random() < 0.96 else None, clubs[bib], distance, payment))
    write_csv(folder / "forms.csv", "bib club distance payment", forms)
