from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    animals = [
        (1000 + n, f"C{chip}", rng.choice(["cat", "dog", "rabbit"]))
        for n, chip in enumerate(rng.sample(range(10**6, 10**7), 90))
    ]
    visits = []
    for n in range(260):
        animal, chip, _ = rng.choice(animals)
        surgery = rng.choice(["High Street", "Mill Lane", "Quayside"])
        outcome = rng.choice(["treated", "treated", "checked", "cancelled"])
        known = animal if rng.random() < 0.6 else None
        visits.append((n, known, chip, surgery, outcome, rng.randint(25, 240)))
    write_csv(folder / "animals.csv", "animal_id chip species", animals)
    write_csv(folder / "visits.csv", "visit animal_id chip surgery outcome fee", visits)
