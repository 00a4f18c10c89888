from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    invoices = [
        (f"INV-{n:04}", f"supplier-{rng.randint(1, 18):02}", rng.randint(-4000, 90000))
        for n in range(300)
    ]
    write_csv(folder / "invoices.csv", "invoice supplier pence", invoices)
