from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    habits, names = ["early", "giant", "dwarf", "winter"], ["gem", "pearl", "flame", "crown"]
    seeds = [
        (
            f"S{n:03}",
            f"{rng.choice(habits)} {rng.choice(names)}",
            rng.choices(["current", "new", "withdrawn"], [7, 2, 1])[0],
            "/".join(rng.sample(["Feb", "Mar", "Apr", "May", "Sep"], rng.randint(1, 3))),
            rng.choice(["under glass", "direct", "soak first", None]),
            rng.choice(["Sun", "Shade", "Part shade"]),
            rng.choice(["Vegetables", "Herbs", "Flowers"]),
        )
        for n in range(200)
    ]
    stock = [(rng.choice(seeds)[0], rng.randint(1, 80)) for _ in range(250)]
    write_csv(
        folder / "catalogue.csv", "code variety status sowing sowing_note position section", seeds
    )
    write_csv(folder / "stock.csv", "code packets", stock)
