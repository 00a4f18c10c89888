from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    sheets = []
    for n in range(300):
        ticks = [rng.random() < 0.04 for _ in range(4)]
        answers = [rng.choice(["Y", "yes"] if tick else ["N", "no"]) for tick in ticks]
        overall = rng.choice(
            ["Y", "yes", "N", None] if any(ticks) else ["N", "no", "no", None, "Y"]
        )
        sheets.append(
            (
                f"W{n:03}",
                f"V{rng.randrange(25):02}",
                *answers,
                overall,
                "Y" if rng.random() < 0.93 else "N",
            )
        )
    write_csv(
        folder / "sheets.csv", "sheet van tyres lights brakes mirrors any_defect signed", sheets
    )
    write_csv(
        folder / "vans.csv",
        "van depot leased",
        [(f"V{n:02}", rng.choice(["dock", "ring"]), n % 6 == 0) for n in range(25)],
    )
