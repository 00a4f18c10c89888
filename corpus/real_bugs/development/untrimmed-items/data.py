from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    engineers = [(f"E{n:02}", rng.choice(["east", "west", "city"])) for n in range(15)]
    repairs = []
    for n in range(280):
        result = rng.choice("RRRXN")
        parts = [
            str(rng.randint(410000, 419999))
            for _ in range(0 if result == "N" else rng.randint(1, 3))
        ]
        fitted = ("; " if rng.random() < 0.15 else ";").join(parts) or None
        state = "closed" if rng.random() < 0.9 else "open"
        repairs.append(
            (
                f"T{n:04}",
                rng.choice(engineers)[0],
                f"gb{rng.randint(10000, 99999)}",
                state,
                result,
                fitted,
            )
        )
    write_csv(folder / "repairs.csv", "ticket engineer serial state result parts_fitted", repairs)
    write_csv(folder / "engineers.csv", "engineer branch", engineers)
