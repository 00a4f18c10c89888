from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    start = 1709251200  # 1 March 2024, UTC
    rows = [
        (
            rng.choice(["north", "south", "dish"]),
            start + rng.randrange(6 * 86400),
            rng.choice([30, 60, 120, 300]),
            str(rng.random() < 0.15).lower(),
        )
        for _ in range(280)
    ]
    write_csv(folder / "exposures.csv", "telescope opened seconds clouded", rows)
    # Stands in for the zone of the machine that the job runs on.
    write_jsonl(folder / "site.json", [{"spark.sql.session.timeZone": "America/Chicago"}])
