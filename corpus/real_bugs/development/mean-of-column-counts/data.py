from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    wards = [(f"W{n:02}", rng.choice(["general", "royal"]), n != 4) for n in range(12)]
    blank_rate = {ward: rng.choice([0, 0.03, 0.12]) for ward, _, _ in wards}
    forms = []
    for n in range(450):
        ward = rng.choice(wards)[0]
        details = [
            f"555-{rng.randrange(10_000):04}",
            f"AB{rng.randint(1, 30)}",
            rng.choice(["spouse", "parent", "friend"]),
        ]
        details = [None if rng.random() < blank_rate[ward] else value for value in details]
        forms.append((n, ward, rng.choice(["signed"] * 7 + ["draft"]), *details))
    write_csv(folder / "wards.csv", "ward site open", wards)
    write_csv(folder / "forms.csv", "form ward status phone postcode next_of_kin", forms)
