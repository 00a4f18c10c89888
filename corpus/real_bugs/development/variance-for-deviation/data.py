from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    lines = []
    for _ in range(300):
        size, ripeness = rng.gauss(0, 1), rng.gauss(0, 1)
        measures = [
            7.5 + 0.6 * size + rng.gauss(0, 0.2),
            6.8 + 0.5 * size + rng.gauss(0, 0.2),
            12 + 1.1 * ripeness + rng.gauss(0, 0.2),
            3.5 + 0.1 * ripeness + rng.gauss(0, 0.05),
        ]
        if rng.random() < 0.03:
            measures[2] = -1
        cells = " ".join(f"{measure:.2f}" for measure in measures)
        lines.append(f"orchard-{rng.randrange(15):02} {cells}")
    write_lines(folder / "apples.txt", lines)
