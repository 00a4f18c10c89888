from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    archers = [(f"A{n:02}", rng.choice(["recurve", "longbow", "compound"])) for n in range(40)]
    rounds = []
    for archer, _ in archers:
        skill = rng.uniform(5, 9)
        for season in range(rng.choice([2023, 2023, 2024, 2024, 2024, 2025]), 2026):
            for _ in range(rng.randint(2, 6)):
                arrows = rng.choice([36, 72])
                rounds.append(
                    (
                        archer,
                        season,
                        arrows,
                        round(arrows * skill * rng.uniform(0.9, 1.1)),
                        rng.random() < 0.15,
                    )
                )
    write_csv(folder / "archers.csv", "archer bow", archers)
    write_csv(folder / "rounds.csv", "archer season arrows points indoor", rounds)
