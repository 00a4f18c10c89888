from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    lets = [
        (
            quarter,
            marina,
            mooring,
            f"B{rng.randrange(150):03}",
            "let" if rng.random() < 0.8 else "reserved",
        )
        for quarter in (1, 2, 3, 4)
        for marina in ("cove", "haven", "lock")
        for mooring in range(30)
    ]
    write_csv(folder / "lets.csv", "quarter marina mooring boat status", lets)
    write_csv(
        folder / "boats.csv",
        "boat metres resident",
        [(f"B{n:03}", rng.randint(12, 40) / 2, rng.random() < 0.4) for n in range(150)],
    )
