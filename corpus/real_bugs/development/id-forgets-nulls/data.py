from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    cards = [(f"C{n:02}", rng.choice([180, 250, 320])) for n in range(25)]
    piers = ["east", "isle", "town"]
    taps = []
    for _ in range(300):
        card, day = rng.choice(cards)[0], f"2024-05-{rng.randint(1, 9):02}"
        start, end = rng.sample(piers, 2)
        status = rng.choice(["accepted"] * 11 + ["declined"])
        if rng.random() < 0.03:  # a return journey, with no tap at the far pier
            taps += [(card, day, start, None, status), (card, day, None, start, status)]
        else:
            taps.append((card, day, start, end if rng.random() < 0.93 else None, status))
    rng.shuffle(taps)
    write_csv(folder / "cards.csv", "card fare_cents", cards)
    write_csv(folder / "taps.csv", "card day boarded landed status", taps)
