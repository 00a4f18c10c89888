from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    bookings = []
    for n in range(280):
        ages = [rng.randint(18, 85) for _ in range(rng.randint(0, 4))]
        unused = 0 if rng.random() < 0.1 else None
        bookings.append(
            [
                f"B{n:03}",
                f"S{rng.randrange(8)}",
                rng.choice(["paid", "paid", "deposit", "cancelled"]),
                *ages,
                *[unused] * (4 - len(ages)),
                rng.choice([None, 0, 1, 2]),
            ]
        )
    bookings[4][1:] = ["S1", "paid", rng.randint(30, 60), 0, 0, 0, 1]
    write_csv(
        folder / "bookings.csv",
        "booking sailing status adult_age_1 adult_age_2 adult_age_3 adult_age_4 children",
        bookings,
    )
    write_csv(
        folder / "sailings.csv",
        "sailing boat dinner",
        [(f"S{n}", rng.choice(["Heron", "Otter"]), n % 4 != 0) for n in range(8)],
    )
