from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    lineages = [
        "FINE ART > Oil",
        "FINE ART > Print",
        "ARCHAEOLOGY > Coin",
        "ARCHAEOLOGY > Pottery",
        "HANDLING SET > Replica",
        "HANDLING SET > Costume",
    ]
    kinds = [(f"K{n}", lineage.split(" > ")[1], lineage) for n, lineage in enumerate(lineages)]
    borrowers = [(f"B{n}", ["gallery", "university", "in house"][n % 3]) for n in range(9)]
    pieces, loans = [], []
    for n in range(260):
        piece, kind, borrower = f"A{n:03}", rng.choice(kinds)[0], rng.choice(borrowers)[0]
        sent = date(2023, 1, 1) + timedelta(rng.randrange(450))
        returned = sent + timedelta(rng.randint(10, 60)) if rng.random() < 0.6 else None
        if n == 4:
            kind, borrower, sent, returned = "K0", "B0", date(2023, 3, 9), None
        pieces.append((piece, kind, rng.choice(["Imre", "Noor", "Tess"])))
        loans.append((piece, borrower, sent, returned))
    write_csv(folder / "kinds.csv", "kind label lineage", kinds)
    write_csv(folder / "borrowers.csv", "borrower sector", borrowers)
    write_csv(folder / "pieces.csv", "piece kind curator", pieces)
    write_csv(folder / "loans.csv", "piece borrower sent returned", loans)
