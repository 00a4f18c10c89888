from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    badges = [(f"B{n:03}", rng.choice(["visitor"] * 6 + ["staff"])) for n in range(90)]
    halls = ["tools", "timber", "glass", "paint", "lounge"]
    scans = [
        (badge, minute, rng.choices(halls, [8, 7, 6, 5, 1])[0])
        for badge, _ in badges
        for minute in sorted(rng.sample(range(480), rng.randint(2, 8)))
    ]
    write_csv(folder / "badges.csv", "badge role", badges)
    write_csv(folder / "scans.csv", "badge minute hall", scans)
