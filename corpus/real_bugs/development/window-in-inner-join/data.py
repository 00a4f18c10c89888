from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    visits = []
    for n in range(80):
        van, day = f"V{n:03}", date(2021, 1, 4) + timedelta(rng.randrange(400))
        visits.append((van, day, "breakdown" if n % 19 == 5 else "inspection"))
        if n == 7:
            day += timedelta(120)
        for _ in range(rng.randint(2, 6)):
            day += timedelta(rng.randint(10, 110))
            visits.append((van, day, rng.choice(["service", "tyres", "bodywork", "breakdown"])))
    visits.sort(key=lambda visit: visit[1])
    write_csv(
        folder / "workshop.csv",
        "job van day reason",
        [(1000 + n, *visit) for n, visit in enumerate(visits)],
    )
