from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    sections = {
        "strings": ["violin", "viola", "cello"],
        "brass": ["horn", "tuba", "cornet"],
        "reeds": ["oboe", "clarinet", "bassoon"],
    }
    players = []
    for n in range(120):
        section = rng.choice(list(sections))
        plays = ";".join(rng.sample(sections[section], rng.choice([0, 1, 1, 1, 1, 2, 3])))
        players.append(
            (
                f"P{n:03}",
                rng.choice(["Leeds", "Bath", "Derry"]),
                section,
                plays,
                rng.randrange(120, 400, 10),
            )
        )
    write_csv(folder / "players.csv", "player city section plays day_rate", players)
    write_csv(
        folder / "reviews.csv",
        "player stars",
        [(rng.choice(players)[0], rng.randint(2, 5)) for _ in range(350)],
    )
