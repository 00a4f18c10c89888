from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    shares = {"black": 50, "blue": 22, "grey": 12, "red": 8, "green": 5, "orange": 3}

    def colour() -> str:
        return rng.choices(list(shares), list(shares.values()))[0]

    pairs = []
    for n in range(600):
        same, lost = rng.random() < 0.2, colour()
        found = lost if same and rng.random() < 0.86 else colour()
        odds = 0.25 * (0.9 / 0.32 if lost == found else 0.1 / 0.68)
        odds *= rng.lognormvariate(4.5 if same else -4.5, 3)
        score = min(max(round(odds / (1 + odds), 3), 0.001), 0.999)
        pairs.append((f"C{n // 3:03}", f"I{n:03}", lost, found, score if n % 97 else None))
    write_csv(folder / "scored.csv", "claim item lost found score", pairs)
