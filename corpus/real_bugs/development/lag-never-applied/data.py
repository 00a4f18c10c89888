from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    days = 60
    rain = [round(rng.expovariate(0.2), 1) if rng.random() < 0.5 else 0 for _ in range(days)]
    lines = []
    for n in range(200):
        delay, base = 2 if n == 0 else rng.randrange(4), rng.uniform(200, 900)
        levels = [base + 1.5 * rain[day - delay] + rng.gauss(0, 2) for day in range(days)]
        if n % 40 == 39:
            levels = [base] * days
        lines.append(";".join([f"well-{n:03}", *(f"{level:.1f}" for level in levels)]))
    write_lines(folder / "rain.txt", map(str, rain))
    write_lines(folder / "levels.txt", lines)
