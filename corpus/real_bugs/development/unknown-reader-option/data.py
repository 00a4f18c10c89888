from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_lines


def write(folder: Path, rng: Random) -> None:
    gantries = [(f"G{n}", ["estuary", "gorge", "canal"][n % 3]) for n in range(6)]
    lines = ["tag;passed;gantry;axles"]
    for _ in range(320):
        passed = datetime(2025, 6, 2) + timedelta(minutes=rng.randrange(5 * 1440))
        tag, gantry, axles = (
            rng.randrange(120),
            rng.choice(gantries)[0],
            rng.choice([2, 2, 2, 3, 5]),
        )
        lines.append(f"T{tag:03};{passed:%d/%m/%Y %H:%M};{gantry};{axles}")
    write_csv(folder / "gantries.csv", "gantry bridge", gantries)
    write_lines(folder / "crossings.txt", lines)
