from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    crossings = []
    for n in range(14):
        now = 1_700_000_000_000 + n * 40
        for lap in range(25):
            crossings.append((100 + n, now, rng.randint(30, 90)))
            if rng.random() < 0.05:
                crossings.append((100 + n, now + 2500, rng.randint(1, 9)))
            now += (
                41_370
                if (n, lap) == (3, 0)
                else 95_000
                if lap == 12
                else rng.randint(42_000, 49_000)
            )
    write_csv(
        folder / "crossings.csv",
        "transponder epoch_ms strength",
        sorted(crossings, key=lambda row: row[1]),
    )
    write_csv(
        folder / "karts.csv",
        "transponder kart class",
        [(100 + n, f"K{n:02}", rng.choice(["junior", "senior"])) for n in range(14)],
    )
