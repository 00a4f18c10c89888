from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    islands = ["Arran", "Bute", "Coll", "Eigg", "Gigha", "Iona", "Jura"]
    sailings = [
        (route, f"2023-06-{day:02}", rng.randint(5, 140), rng.randint(0, 220))
        for day in range(1, 31)
        for route in range(1, 8)
        for _ in range(rng.randint(1, 2))
    ]
    write_csv(folder / "routes.csv", "route island", enumerate(islands, 1))
    write_csv(folder / "sailings.csv", "route sailed_on foot in_vehicles", sailings)
