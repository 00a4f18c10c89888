from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    for table, prefix, untimed in [("inspections", "tested", 0), ("repairs", "fixed", 0.04)]:
        rows = []
        for _ in range(170):
            moment = datetime(2024, 1, 1) + timedelta(minutes=rng.randrange(700_000))
            day, time = moment.date(), None if rng.random() < untimed else moment
            when = (None, None) if rng.random() < 0.03 else (day, time)
            rows.append((f"V{rng.randrange(40):02}", rng.randrange(12), *when))
        write_csv(folder / f"{table}.csv", f"vehicle code {prefix}_on {prefix}_at", rows)
