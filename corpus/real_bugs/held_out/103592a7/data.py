from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rows = []
    for hive, first, last in [("H1", 0, 9), ("H2", 7, 16), ("H3", 14, 24), ("H4", 20, 23)]:
        usual = rng.uniform(30, 36)
        for hour in range(first, last):
            for minute in range(0, 60, 10):
                celsius = -99.0 if rng.random() < 0.03 else round(usual + rng.uniform(-1, 1), 1)
                rows.append(
                    (hive, f"2024-06-03 {hour:02}:{minute:02}:00", celsius, rng.randint(50, 70))
                )
    write_csv(folder / "probes.csv", "hive taken celsius humidity", rows)
