from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    orders = []
    for _ in range(180):
        shop = rng.choice(["arcade", "bridge", "campus"])
        artwork = rng.choice(["flyer", "poster_a", "card-back", "menu.v2"]) + rng.choice(
            [".pdf", ".png", ".tiff"]
        )
        cites = rng.random() < (0.85 if shop == "campus" else 0.1)
        comment = (
            f"Use the colours of {artwork}"
            if cites
            else rng.choice(["Matt finish", "Collect at noon", None])
        )
        orders.append(
            (
                shop,
                rng.choice(["draft", "paid", "paid", "printed"]),
                artwork,
                rng.choice(["210x297", "85x55", "420x594"]),
                f"{rng.uniform(4, 90):.2f}",
                comment,
            )
        )
    write_csv(folder / "orders.csv", "shop state artwork format quote comment", orders)
