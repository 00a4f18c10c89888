from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    billed, inspected = [], []
    for street in ("Mill Lane", "Kiln Road", "Fore Street"):
        for number in range(1, 21):
            for flat in [None] if number % 4 == 1 else "ABC":
                reading = rng.randint(1000, 9000)
                differs = (street, number) == ("Mill Lane", 1) or rng.random() < 0.15
                billed.append((street, number, flat, rng.choice(["day", "night"]), reading))
                inspected.append((street, number, flat, reading + differs * rng.randint(5, 300)))
    write_csv(folder / "billed.csv", "street number flat tariff reading", billed)
    write_csv(folder / "inspected.csv", "street number flat reading", inspected)
