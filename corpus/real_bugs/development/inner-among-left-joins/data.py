from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    titles = ["brass sextant", "oak chest", "tin whistle", "silk banner", "clay lamp", "iron key"]
    objects = [
        (
            f"X{n:04}",
            rng.choice(titles),
            rng.choice([None, *range(8)]),
            rng.randrange(6),
            rng.random() < 0.05,
        )
        for n in range(180)
    ]
    borrowers = ["Ghent", "Leeds", "Porto", "Turku"]
    loans = [
        (item, rng.choice(borrowers), rng.randint(1990, 2024))
        for item, *_ in objects
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))
    ]
    write_csv(folder / "objects.csv", "item title maker_id room_id disposed", objects)
    write_csv(folder / "makers.csv", "id maker", [(n, f"Workshop {n}") for n in range(8)])
    write_csv(folder / "rooms.csv", "id room public", [(n, f"Room {n}", n < 4) for n in range(6)])
    write_csv(folder / "loans.csv", "object borrower year", loans)
