from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pupils = [(f"P{n:02}", rng.choice(["cello", "flute", "piano", "viola"])) for n in range(40)]
    marks = ["present"] * 6 + ["late", "absent", "cancelled"]
    register = [("P00", 1, "present")]
    for pupil, _ in pupils:
        weeks = range(2 if pupil == "P00" else 1, 13)
        register += [(pupil, week, rng.choice(marks)) for week in weeks if rng.random() < 0.8]
    rng.shuffle(register)
    write_csv(folder / "pupils.csv", "pupil instrument", pupils)
    write_csv(folder / "register.csv", "pupil week mark", register)
