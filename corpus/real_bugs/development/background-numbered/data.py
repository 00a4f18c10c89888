from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    lines = ["# kiln day slots"]
    for kiln in range(10):
        for day in range(1, 26):
            slots, busy = [], rng.random() < 0.6
            while len(slots) < 24:
                batch = rng.randint(1, 9) if busy or rng.random() < 0.6 else 0
                slots += [batch] * rng.randint(3, 9)
            slots = slots[: 24 if rng.random() < 0.97 else 11]
            if (kiln, day) == (0, 1):
                slots = [0] * 24
            lines.append(f"K{kiln:02} {day} {' '.join(map(str, slots))}")
    write_lines(folder / "kilns.log", lines)
