from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    stables = ["north", "paddock", "barn", "yard", "foaling"]
    products = [("Oats", "kg"), ("Bran", "kg"), ("Linseed oil", "litre"), ("Beet pulp", "kg")]
    feed, bedding = [], []
    for _ in range(260):
        product, unit = rng.choice(products)
        feed.append(
            (
                rng.choice(stables),
                date(2025, 4, 20) + timedelta(rng.randrange(50)),
                product,
                rng.randrange(30),
                unit,
            )
        )
    for _ in range(70):
        day = date(2025, 4, 20) + timedelta(rng.randrange(50))
        bedding.append(
            (
                rng.choice(stables),
                day,
                rng.choice(["straw", "shavings"]),
                rng.randint(3, 12),
                rng.randrange(3),
            )
        )
    write_csv(folder / "feed.csv", "stable day product amount unit", feed)
    write_csv(folder / "bedding.csv", "stable day material bales returned", bedding)
