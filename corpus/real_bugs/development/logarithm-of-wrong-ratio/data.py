from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    titles = [f"T{n:02}" for n in range(25)]
    weights = [1 / (n + 1) for n in range(25)]
    write_csv(
        folder / "loans.csv",
        "reader title days",
        [
            (f"R{rng.randrange(60):02}", title, rng.randint(1, 28))
            for title in rng.choices(titles, weights, k=320)
        ],
    )
    write_csv(
        folder / "suggestions.csv",
        "reader title week shown",
        [
            (f"R{rng.randrange(60):02}", title, rng.randint(1, 8), rng.random() < 0.9)
            for title in rng.choices(titles, weights, k=220)
        ],
    )
    write_csv(
        folder / "titles.csv",
        "title shelf",
        [(title, rng.choice(["crime", "travel", "poetry"])) for title in titles],
    )
