from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    chargers = [(f"K{n:02}", ["airport", "depot", "market", "station"][n % 4]) for n in range(16)]
    sessions = [
        {
            "charger": rng.choice(chargers)[0],
            "plugged_in": rng.randrange(1_708_500_000_000, 1_715_200_000_000),
            "kwh": round(rng.uniform(0, 45), 1),
        }
        for _ in range(350)
    ]
    write_csv(folder / "chargers.csv", "charger site", chargers)
    write_jsonl(folder / "sessions.jsonl", sessions)
