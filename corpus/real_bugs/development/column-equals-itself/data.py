from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    councils = list(enumerate(["Northam", "Eastleigh", "Westbury"]))
    teams = list(enumerate(["highways", "drainage", "lighting", "parks"]))
    offices = [(n, rng.randrange(3), rng.randrange(4)) for n in range(9)]
    streets = ["Mill Lane", "High Street", "Quay Road", "Elm Walk", "Station Hill"]
    permits = []
    for n in range(200):
        starts = date(2025, 3, 1) + timedelta(rng.randrange(90))
        state = rng.choice(["granted", "started", "closed", "refused"])
        permits.append(
            (
                f"P{n:04}",
                rng.randrange(9),
                rng.choice(streets),
                starts,
                starts + timedelta(rng.randrange(40)),
                state,
            )
        )
    write_csv(folder / "councils.csv", "council_id council", councils)
    write_csv(folder / "teams.csv", "team_id team", teams)
    write_csv(folder / "offices.csv", "id council_id team_id", offices)
    write_csv(folder / "permits.csv", "permit office_id street starts ends state", permits)
