from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    crops = {"barley": "A", "oat": "A", "lentil": "B", "pea": "B", "flax": "C"}
    keys = rng.sample([(f"D{d:02}", lot) for d in range(25) for lot in range(1, 20)], 290)
    lots = [(*key, rng.choice(list(crops)), rng.randint(5, 400)) for key in keys]
    deposits = [
        (rng.choice([donor, donor.lower()]), lot, crop.title(), grams, rng.random() < 0.92)
        for donor, lot, crop, grams in lots[150:]
    ]
    deposits += rng.sample(deposits, 7)
    rng.shuffle(deposits)
    header = "donor lot crop grams viable"
    write_csv(folder / "catalogue.csv", header, [(*lot, True) for lot in lots[:180]])
    write_csv(folder / "deposits.csv", header, deposits)
    write_csv(folder / "crops.csv", "crop vault", crops.items())
