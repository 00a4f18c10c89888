from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    kinds = {
        "Acer": ["campestre", "rubrum"],
        "Betula": ["pendula", "utilis"],
        "Quercus": ["robur", "ilex"],
        "Tilia": ["cordata", "tomentosa"],
    }
    trees = []
    for n in range(300):
        genus = rng.choice(list(kinds))
        species = rng.choice(kinds[genus])
        name = (rng.choice([genus, genus.lower()]), species)
        if rng.random() < 0.05:
            name = (None, None)
        elif genus != "Quercus" and rng.random() < 0.35:
            name = (f"{genus} {species}", None)
        ward = rng.choice(["Abbey", "Castle", "Market", "Riverside"])
        state = rng.choice(["sound", "sound", "pruned", "felled"])
        trees.append((n, ward, *name, state, rng.randint(2, 28)))
    write_csv(folder / "trees.csv", "tree ward genus species state height_m", trees)
