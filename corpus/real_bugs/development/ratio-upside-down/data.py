from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    runs = []
    for _ in range(380):
        powered = rng.randint(200, 480)
        weaving = rng.randint(powered // 3, powered)
        runs.append(
            (
                f"L{rng.randrange(20):02}",
                rng.randint(1, 14),
                rng.choice(["early", "late", "night"]),
                powered,
                weaving,
                weaving // rng.randint(3, 6),
            )
        )
    write_csv(folder / "runs.csv", "loom day shift powered_min weaving_min metres", runs)
    write_csv(
        folder / "looms.csv",
        "loom shed on_trial",
        [(f"L{n:02}", "ABC"[n % 3], n % 7 == 0) for n in range(20)],
    )
