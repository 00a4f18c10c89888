from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    towns = ["Ashby", "Brill", "Corfe", "Dent", "Esher", "Frome"]
    shops = [(f"S{n:02}", towns[n % 6], str(n % 5 == 4).lower()) for n in range(12)]
    notes = [
        "new chain",
        "brakes bled, pads changed",
        "wheel trued",
        "warranty: cracked rim",
        'fitted 28" tyres',
        "",
    ]
    tickets = []
    for n in range(900):
        note = rng.choice(notes)
        if rng.random() < 0.015:
            note = (
                rng.choice(["gears slip", "puncture, rear"])
                + "\n"
                + rng.choice(["ring before noon", "collect on Friday"])
            )
        kind = rng.choice(["road", "city", "cargo", "electric"])
        tickets.append(
            (
                f"T{n:04}",
                rng.choice(shops)[0],
                rng.randint(3, 7),
                note,
                kind,
                rng.randint(10, 120),
                rng.randint(0, 9000),
            )
        )
    write_csv(folder / "shops.csv", "shop town franchise", shops)
    write_csv(folder / "tickets.csv", "ticket shop month notes kind minutes parts_cents", tickets)
