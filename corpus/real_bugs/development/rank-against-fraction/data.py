from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    write_csv(
        folder / "packets.csv",
        "packet variety grams damp",
        [
            (f"P{n:04}", f"V{rng.randrange(12):02}", rng.randint(5, 80), rng.random() < 0.08)
            for n in range(360)
        ],
    )
    write_csv(
        folder / "varieties.csv",
        "variety crop",
        [(f"V{n:02}", rng.choice(["barley", "oat", "pea"])) for n in range(12)],
    )
