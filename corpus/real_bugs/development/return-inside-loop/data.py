from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rings = [f"R{n:04}" for n in range(300)]
    species = ["blackcap", "dunnock", "redwing", "siskin", "wren"]
    register = [(ring, rng.choice(species)) for ring in rings if rng.random() < 0.85]
    catches = [
        (f"S{rng.randrange(25):02}", ring, round(rng.uniform(8, 70), 1), n % 20 != 3)
        for n, ring in enumerate(rings)
    ]
    rng.shuffle(catches)
    write_csv(folder / "register.csv", "ring species", register)
    write_csv(folder / "catches.csv", "session ring grams legible", catches)
