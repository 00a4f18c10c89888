from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    sites = [(f"K{n:02}", ["station", "campus", "mall"][n % 3]) for n in range(9)]
    events = []
    for n in range(400):
        elapsed = rng.randrange(7 * 86_400)
        seconds = 1_740_787_200 + elapsed
        at = rng.choice(
            [
                seconds,
                f" {seconds}",
                seconds * 1000 + 250,
                datetime(2025, 3, 1) + timedelta(seconds=elapsed),
            ]
        )
        if n > 20 and rng.random() < 0.015:
            at = rng.choice([seconds * 10**9, "unknown", 2**63 - 1])
        action = rng.choice(["deposit", "deposit", "collect", "collect", "service"])
        events.append(
            {
                "locker": rng.choice(sites)[0],
                "door": rng.randint(1, 40),
                "action": action,
                "at": str(at),
            }
        )
    write_csv(folder / "sites.csv", "locker site", sites)
    write_jsonl(folder / "events.jsonl", events)
