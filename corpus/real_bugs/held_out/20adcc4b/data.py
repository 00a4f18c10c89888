from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    rows = []
    for boat in range(8):
        minute = 0
        for stop in range(3):
            lat, lon = 56 + rng.random(), -6 + rng.random()
            drift = 0.000003 if stop == 0 and boat % 2 == 0 else 0.0004  # tied up, or at sea
            for n in range(12):
                spread = drift if n < 9 else 0.08
                minute += rng.randint(4, 9)
                at = [round(each + rng.uniform(-spread, spread), 6) for each in (lat, lon)]
                rows.append((f"B{boat:02}", minute, *at, rng.randint(3, 42)))
    write_csv(folder / "fixes.csv", "boat minute lat lon error_m", rows)
