from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pits = ["east", "west", "yard"]
    readings = []
    for pit in pits:
        for minute in [0, *sorted(rng.choices(range(1, 600), k=60))]:
            readings.append(
                (
                    pit,
                    minute,
                    len(readings),
                    round(rng.uniform(12, 21), 1),
                    minute == 0 or rng.random() < 0.93,
                )
            )
    loads = [
        (f"L{n:03}", rng.choice(pits), rng.randrange(1, 600), rng.randrange(0, 28_000, 20))
        for n in range(160)
    ]
    write_csv(folder / "readings.csv", "pit minute seq moisture valid", readings)
    write_csv(folder / "loads.csv", "load pit minute kg", loads)
