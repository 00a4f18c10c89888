from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    plans = [
        (
            f"A{rng.randrange(180):03}",
            f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            rng.choice(["weekly", "monthly", "termly"]),
            rng.randrange(2000, 60000, 500),
            rng.choice([None, None, rng.randint(1, 99)]),
            rng.choice(["live", "live", "behind", "ended"]),
        )
        for _ in range(240)
    ]
    write_csv(
        folder / "plans.csv",
        "account agreed frequency pence bursary_id state",
        plans + rng.sample(plans, 8),
    )
    write_csv(
        folder / "accounts.csv",
        "account payer closed",
        [
            (f"A{n:03}", rng.choice(["parent", "trust", "employer"]), rng.random() < 0.1)
            for n in range(180)
        ],
    )
