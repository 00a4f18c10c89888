from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    write_csv(
        folder / "runs.csv",
        "run stock label_mm gap_mm labels proofed",
        [
            (
                f"J{n:03}",
                rng.choice(["gloss", "kraft", "clear"]),
                rng.randint(40, 110),
                rng.randint(2, 5),
                rng.randrange(500, 9000, 250),
                n % 8 != 0,
            )
            for n in range(240)
        ],
    )
    write_csv(
        folder / "rolls.csv", "stock roll_mm", [("gloss", 330), ("kraft", 250), ("clear", 410)]
    )
