from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rows = []
    for day in range(1, 19):
        for pier in ["east", "west"]:
            for ticket, low, high in [("foot", 120, 200), ("car", 60, 90), ("bicycle", 2, 12)]:
                for sailing in range(2):
                    cancelled = sailing == 1 and rng.random() < 0.1
                    rows.append(
                        (
                            f"2024-05-{day:02}",
                            pier,
                            ticket,
                            rng.randint(low, high),
                            str(cancelled).lower(),
                        )
                    )
    write_csv(folder / "sailings.csv", "day pier ticket boarded cancelled", rows)
