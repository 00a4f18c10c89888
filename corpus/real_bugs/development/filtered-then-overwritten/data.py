from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rates = [
        (f"R{n:02}", "day", rng.randint(150, 400))
        if n % 4 == 3
        else (f"R{n:02}", "hour", rng.randint(20, 60))
        for n in range(8)
    ]
    sites = ["bypass", "school", "depot", "marina"]
    contracts = [(f"M{n:02}", rates[n % 8][0], rng.choice(sites)) for n in range(40)]
    sheets = [
        (
            rng.choice(contracts)[0],
            f"2024-04-{rng.randint(1, 30):02}",
            rng.randint(1, 9),
            rng.random() < 0.9,
        )
        for _ in range(300)
    ]
    write_csv(folder / "rates.csv", "rate basis pounds", rates)
    write_csv(folder / "contracts.csv", "machine rate site", contracts)
    write_csv(folder / "timesheets.csv", "machine day hours signed", sheets)
