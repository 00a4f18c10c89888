from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    tills = [(f"T{n:03}", rng.choice(["Corner", "Fresco", "Larder", "Pantry"])) for n in range(130)]
    checkins = []
    for till, _ in tills:
        major = rng.choice([2, 3, 5, 7, 8, 9, 9, 10, 10, 11])
        for day in sorted(rng.sample(range(1, 29), 3)):
            major = min(11, major + (rng.random() < 0.2))
            checkins.append(
                {
                    "till": till,
                    "day": f"2024-02-{day:02}",
                    "channel": rng.choice(["stable"] * 9 + ["pilot"]),
                    "version": f"{major}.{rng.randrange(5)}" if rng.random() < 0.97 else None,
                }
            )
    write_csv(folder / "tills.csv", "till chain", tills)
    write_jsonl(folder / "checkins.jsonl", checkins)
