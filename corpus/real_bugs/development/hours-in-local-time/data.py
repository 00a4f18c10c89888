from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    hours = [datetime(2025, 3, 28) + timedelta(hours=n) for n in range(96)]
    boats = [
        (name, "AB"[n % 2]) for n, name in enumerate(["Tern", "Osprey", "Marlin", "Puffin", "Skua"])
    ]
    rates = []
    for pontoon in "AB":
        change = rng.randint(10, 40)
        rates.append((pontoon, hours[0], hours[change - 1], rng.randint(20, 40)))
        rates.append((pontoon, hours[change], hours[-1], rng.randint(20, 40)))
    usage = [(boat, hour, rng.randint(1, 30) / 10) for hour in hours for boat, _ in boats]
    write_csv(folder / "boats.csv", "boat pontoon", boats)
    write_csv(folder / "rates.csv", "pontoon first_hour last_hour cents", rates)
    write_csv(folder / "usage.csv", "boat hour kwh", usage)
