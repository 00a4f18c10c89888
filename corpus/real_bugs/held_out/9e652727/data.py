from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    kinds = ["pothole", "crack", "drain", "rut"]
    rows = [
        (
            f"U{rng.randrange(70):02}",
            rng.randrange(3000),
            rng.randrange(3000),
            rng.choice(kinds),
            rng.randrange(12),
        )
        for _ in range(230)
    ]
    rows += [
        ("U07", rng.randrange(4500, 5000), rng.randrange(4500, 5000), "pothole", rng.randint(2, 9))
        for _ in range(9)
    ]
    rng.shuffle(rows)
    write_lines(folder / "complaints.txt", [",".join(map(str, row)) for row in rows])
