from math import log10
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    masts = [(f"M{n:02}", rng.choice(["Aerial", "Beacon", "Corvid"])) for n in range(15)]
    signals = []
    for n in range(320):
        km, mhz = round(rng.uniform(0.2, 9), 2), rng.choice([433.9, 868.3, 915.0, 1805.2])
        sent = 30 if n == 0 else rng.uniform(5, 55)
        heard = round(sent - 20 * log10(km * mhz) - 32.45, 1)
        quality = 0.95 if n == 0 else round(rng.uniform(0.3, 1), 2)
        signals.append((f"S{n:03}", rng.choice(masts)[0], km, mhz, heard, quality))
    write_csv(folder / "masts.csv", "mast operator", masts)
    write_csv(folder / "signals.csv", "signal mast km mhz heard_dbm quality", signals)
