from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    members = [
        (f"C{n:03}", "staff" if n % 9 == 8 else rng.choice(["plain", "gold"])) for n in range(30)
    ]
    customers = [None, *(customer for customer, _ in members[1:])]
    sales = [("C000", "quay", rng.randint(1, 28), 320)]
    for _ in range(350):
        customer = rng.choices(customers, [6] * 5 + [1] * 25)[0]
        sales.append(
            (
                customer,
                rng.choice(["quay", "market", "station"]),
                rng.randint(1, 28),
                rng.choice([-280, 240, 280, 320, 410, 650]),
            )
        )
    write_csv(folder / "members.csv", "customer tier", members)
    write_csv(folder / "sales.csv", "customer cafe day pence", sales)
