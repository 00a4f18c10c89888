from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    pantry = "leek onion carrot barley thyme cream butter flour egg apple honey oats lentil rice"
    courses = ["soup", "main", "side", "pudding"]
    write_lines(
        folder / "recipes.tsv",
        [
            f"R{n:03}\t{rng.choice(courses)}\t"
            + ",".join(rng.sample(pantry.split(), rng.randint(3, 5)))
            for n in range(90)
        ],
    )
