from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    calls = []
    for _ in range(280):
        local = rng.randrange(10**7, 10**8)
        if rng.random() < 0.5:
            number = f"tel:01{local}"
        else:
            number = (
                rng.choices(["tel:+", "tel:00", "+"], [5, 3, 2])[0]
                + f"{rng.choice([33, 34, 39, 46, 48, 81, 99])} {local}"
            )
        calls.append((f"branch-{rng.randint(1, 9)}", number, rng.choice([0, *range(20, 900, 70)])))
    write_csv(folder / "calls.csv", "branch number seconds", calls)
