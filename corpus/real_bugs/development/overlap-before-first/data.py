from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    districts = {
        name: rng.uniform(9, 22)
        for name in ["docks", "old town", "heath", "campus", "mills", "park"]
    }
    published = [
        (name, quarter, round(level * rng.uniform(0.95, 1.05), 2))
        for name, level in districts.items()
        for quarter in range(1, 5)
    ]
    lets = []
    for _ in range(360):
        name, area = rng.choice(list(districts)), rng.randint(25, 120)
        quarter = 4 if rng.random() < 0.03 else rng.randint(5, 8)
        lets.append(
            (
                name,
                quarter,
                round(area * districts[name] * rng.uniform(0.7, 1.3)),
                area,
                rng.random() < 0.15,
            )
        )
    write_csv(folder / "published.csv", "district quarter level", published)
    write_csv(folder / "lets.csv", "district quarter rent area furnished", lets)
