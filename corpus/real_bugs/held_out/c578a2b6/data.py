from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    def letters(count: int) -> str:
        return "".join(rng.choices("ABDEHLNPRSTW", k=count))

    forms = [
        (
            f"{letters(2)}{rng.randint(1, 9)} {rng.randint(1, 9)}{letters(2)}"
            if rng.random() < 0.94
            else "abroad",
            f"07700 900{rng.randint(0, 999):03}" if rng.random() < 0.8 else None,
            f"2023-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            f"{letters(3)}{rng.randint(10, 99)}{letters(2)}-{rng.randint(1000, 9999)}",
            rng.choice(["kettle", "toaster", "blender"]),
        )
        for _ in range(120)
    ]
    write_csv(folder / "forms.csv", "area contact bought serial product", forms)
