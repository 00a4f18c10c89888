from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    for name, date in [
        ("bottle_banks", "{0:02}.{1:02}.2024"),
        ("kerbside_glass", "{0:02}.{1:02}.24"),
        ("paper", "2024-{1:02}-{0:02}"),
    ]:
        loads = [
            (
                date.format(rng.randint(1, 28), rng.randint(1, 6)),
                rng.randint(200, 4000),
                rng.choice("AAABC"),
            )
            for _ in range(120)
        ]
        write_csv(folder / f"{name}.csv", "date weight grade", loads)
