from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    names = ["Mill Lane", "Northgate", "Old Baths", "Priory", "Riverside", "The Green"]
    titles = ["Salt Roads", "The Long Thaw", "Nine Lanterns", "A Winter Orchard", "Low Tide"]
    copies = []
    for n in range(320):
        branch = rng.randrange(len(names))
        translated = branch > 0 and rng.random() < 0.7
        copies.append(
            (
                n,
                branch,
                rng.choice([str, str, str.upper])(rng.choice(titles)),
                rng.choice([1988, 2004, 2019]),
                rng.choice(["Ekwall", "Moreau"]) if translated else None,
                rng.choice(["on shelf"] * 5 + ["on loan"] * 3 + ["withdrawn"]),
            )
        )
    write_csv(folder / "branches.csv", "branch_id branch", enumerate(names))
    write_csv(folder / "copies.csv", "copy branch_id title printed translator state", copies)
