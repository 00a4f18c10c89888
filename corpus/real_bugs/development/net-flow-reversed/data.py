from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    docks = ["Hilltop", "College", "Market", "Quay"]
    rides = []
    for n in range(420):
        high, low = sorted(rng.choices(range(len(docks)), k=2))
        ends = (docks[high], docks[low]) if rng.random() < 0.85 else (docks[low], docks[high])
        rides.append(
            (
                f"R{n:04}",
                f"2024-06-0{rng.randint(3, 6)}",
                *ends,
                rng.choice([1, 1, 1, 2]),
                rng.randint(1, 40),
            )
        )
    write_csv(folder / "rides.csv", "ride day origin destination bikes minutes", rides)
    write_csv(
        folder / "docks.csv",
        "dock round",
        zip(docks, ["upper", "upper", "lower", "lower"], strict=True),
    )
