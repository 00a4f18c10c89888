from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    policies = [("P0009", 2, "Marsh End", "live", date(2022, 2, 14))]
    links, events = [("P0010", "P0009", "rider")], []
    for n in range(10, 290):
        policy, opened = f"P{n:04}", date(2021, 1, 1) + timedelta(rng.randrange(700))
        broker = rng.choice(["Marsh End", "Oakley", "Tor"])
        status = "live" if rng.random() < 0.85 else "lapsed"
        policies.append((policy, rng.randrange(4), broker, status, opened))
        if n > 20 and rng.random() < 0.12:
            relation = rng.choice(["rider", "merged", "same owner"])
            links.append((f"P{rng.randrange(10, n):04}", policy, relation))
        for _ in range(rng.randint(0, 3)):
            day = date(2023, 1, 1) + timedelta(rng.randrange(600))
            events.append((policy, rng.choice(["review", "review", "claim"]), day))
    products = enumerate(["livestock", "buildings", "machinery", "crops"])
    write_csv(folder / "policies.csv", "policy product_id broker status opened", policies)
    write_csv(folder / "products.csv", "id product", products)
    write_csv(folder / "links.csv", "parent child relation", links)
    write_csv(folder / "events.csv", "policy event day", events)
