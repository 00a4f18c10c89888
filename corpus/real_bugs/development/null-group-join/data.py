from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    houses = [
        (f"H{n}", rng.choice(["basil", "tomato", "fern", "orchid"]), str(n != 7).lower())
        for n in range(1, 9)
    ]
    with_floor = rng.sample([house for house, _, used in houses if used == "true"], 2)
    rows = []
    for house, _, _ in houses:
        for bench in ["A", "B", "C"] + [""] * (house in with_floor):
            start = rng.randint(5, 30)
            skipped = (
                range(start, start + rng.randint(4, 7)) if not bench or rng.random() < 0.5 else ()
            )
            for day in range(1, 41):
                if day not in skipped and rng.random() < 0.85:
                    for _ in range(rng.choice([1, 1, 2])):
                        rows.append(
                            (house, bench, day, 0 if rng.random() < 0.03 else rng.randint(5, 40))
                        )
    rows.sort(key=lambda row: row[2])
    write_csv(folder / "houses.csv", "house crop in_use", houses)
    write_csv(folder / "waterings.csv", "house bench day litres", rows)
