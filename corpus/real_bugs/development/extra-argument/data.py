from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    profiles = [
        [round(rng.uniform(0.5, 2), 2) if rng.random() < 0.25 else 0 for _ in range(24)]
        for _ in range(200)
    ]
    running = rng.sample(profiles, 3)
    load = [4 * sum(draws) + rng.uniform(0, 0.3) for draws in zip(*running, strict=True)]
    write_lines(folder / "load.txt", (f"{kw:.2f}" for kw in load))
    write_lines(
        folder / "profiles.csv",
        (",".join([f"unit-{n:03}", *map(str, draws)]) for n, draws in enumerate(profiles)),
    )
