from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    timings = [
        (
            f"R{n:03}",
            rng.choice(["open", "v40", "v60", "junior"]),
            rng.randint(0, 120),
            None if n % 23 == 5 else rng.randint(3000, 7000),
        )
        for n in range(260)
    ]
    write_csv(folder / "timings.csv", "bib category start_s finish_s", timings)
    write_csv(
        folder / "amendments.csv",
        "bib new_finish_s",
        [(row[0], rng.randint(3000, 7000)) for row in rng.sample(timings, 12)],
    )
