from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    probes = [
        (
            f"O{n:02}",
            f"pen-{n % 10}",
            15 if n >= 17 else rng.choice([2, 5, 10]),
            round(rng.uniform(-0.3, 0.3), 2),
        )
        for n in range(20)
    ]
    readings = []
    for hour in range(24):
        for probe, *_ in probes:
            raw = rng.choices([round(rng.gauss(8, 0.9), 2), None, "NaN"], [96, 3, 1])[0]
            readings.append((probe, hour, raw))
    write_csv(folder / "probes.csv", "probe pen depth offset", probes)
    write_csv(folder / "readings.csv", "probe hour raw", readings)
