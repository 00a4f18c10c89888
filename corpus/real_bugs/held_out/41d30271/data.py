from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rows = []
    for n in range(40):
        start = date(2024, 9, 1) + timedelta(rng.randrange(10))
        segments = ["everyone", *rng.choice([[], ["students"], ["families"]])]
        for offset in [0, *sorted(rng.sample(range(1, 20), rng.randint(1, 4)))]:
            climbs = rng.randint(0, 8)
            rows += [
                (f"M{n:02}", start + timedelta(offset), segment, int(offset == 0), climbs)
                for segment in segments
            ]
    write_csv(folder / "member_days.csv", "member day segment is_new climbs", rows)
