from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    cranes = [
        (f"K{n:02}", rng.choice(["north", "south", "ferry"]), str(n == 5).lower())
        for n in range(12)
    ]
    weeks = [(week, str(week != 6).lower()) for week in range(1, 11)]
    moves = []
    for crane, _, _ in cranes:
        for week in range(10):
            if rng.random() < 0.92:
                for _ in range(rng.randint(3, 9)):
                    moves.append(
                        (
                            crane,
                            week * 7 + rng.randrange(7),
                            rng.randint(5, 80),
                            str(rng.random() < 0.05).lower(),
                        )
                    )
    moves.sort(key=lambda move: move[1])
    write_csv(folder / "cranes.csv", "crane quay retired", cranes)
    write_csv(folder / "weeks.csv", "week port_open", weeks)
    write_csv(folder / "moves.csv", "crane day boxes aborted", moves)
