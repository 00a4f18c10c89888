from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    mains = [
        (f"M{n:03}", rng.choice(["iron", "steel", "pvc"]), rng.randint(1925, 2005))
        for n in range(110)
    ]
    events = [("M004", date(2018, 2, 11), "split"), ("M004", date(2021, 1, 9), "fracture")]
    for _ in range(300):
        day = date(2018, 1, 1) + timedelta(rng.randrange(2400))
        code = rng.choice(["split", "fracture", "blowout", "valve", "seepage", "nothing"])
        events.append((rng.choice(mains)[0], day, code))
    rng.shuffle(events)
    callouts, findings = [], []
    for n, (main, day, code) in enumerate(events):
        callouts.append((f"K{n:04}", main, day, rng.choice(["red", "blue", "green"])))
        findings.append((f"K{n:04}", code))
        if rng.random() < 0.15:
            findings.append((f"K{n:04}", "corrosion"))
    write_csv(folder / "mains.csv", "main material laid", mains)
    write_csv(folder / "callouts.csv", "callout main day crew", callouts)
    write_csv(folder / "findings.csv", "callout code", findings)
