from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    wrecks = [
        (f"wreck-{n:02}", 700 * n + rng.randrange(400), rng.randrange(9000)) for n in range(12)
    ]
    contacts = []
    for n in range(320):
        east, north, echo = rng.uniform(0, 9000), rng.uniform(0, 9000), rng.random()
        if n == 200 or rng.random() < 0.12:
            _, east, north = wrecks[3] if n == 200 else rng.choice(wrecks)
            east, north = east + rng.uniform(-15, 15), north + rng.uniform(-15, 15)
            echo = rng.uniform(0.5, 1)
        vessel = rng.choice(["Petrel", "Skua", "Tern"])
        contacts.append((f"F{n:03}", vessel, round(east, 1), round(north, 1), round(echo, 2)))
    write_csv(folder / "wrecks.csv", "name east north", wrecks)
    write_csv(folder / "contacts.csv", "fix_id vessel east north echo", contacts)
