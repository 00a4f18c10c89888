from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pubs, breweries = [f"pub-{n}" for n in range(14)], ["mill", "quay"]
    kegs, moves = [], []
    for n in range(160):
        keg, brewery = f"K{n:04}", rng.choice(breweries)
        kegs.append((keg, brewery, rng.choice([30, 50])))
        day = date(2024, 1, 1) + timedelta(rng.randrange(200))
        for leg in range(1 if n == 5 else rng.choice([1, 2, 2, 2, 3, 4, 4])):
            moves.append((len(moves), keg, brewery if leg % 2 else rng.choice(pubs), day))
            day += timedelta(rng.randint(10, 35))
    sites = [(site, "pub") for site in pubs] + [(site, "brewery") for site in breweries]
    write_csv(folder / "kegs.csv", "keg brewery litres", kegs)
    write_csv(folder / "moves.csv", "move item destination signed_on", moves)
    write_csv(folder / "sites.csv", "site kind", sites)
