from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    counts = {name: date(2025, 10, rng.randint(1, 28)) for name in ["orchard", "heath", "roof"]}
    hives = [
        (f"H{n:02}", apiary, counts[apiary])
        for n, apiary in enumerate(rng.choices(list(counts), k=30))
    ]
    visits = [
        (
            rng.choice(hives)[0],
            n,
            date(2025, 5, 1) + timedelta(rng.randrange(200)),
            rng.randint(2, 11),
            rng.random() < 0.8,
        )
        for n in range(280)
    ]
    write_csv(folder / "hives.csv", "hive apiary count_day", hives)
    write_csv(folder / "visits.csv", "hive visit day frames queen_seen", visits)
