from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pupils, loans, exams = [], [], []
    for n in range(110):
        pupil = f"P{n:03}"
        enrolled = n == 7 or rng.random() < 0.92
        pupils.append((pupil, rng.choice(["Okafor", "Lind", "Marsh"]), str(enrolled).lower()))
        if n % 11 != 7:
            loans.append((pupil, rng.choice(["cello", "oboe", "horn", "viola"])))
        for grade in range(1, rng.randint(2, 7)):
            if grade == 1 or rng.random() < 0.5:
                exams.append((pupil, grade, rng.randint(96, 145)))
    write_csv(folder / "pupils.csv", "pupil teacher enrolled", pupils)
    write_csv(folder / "loans.csv", "pupil instrument", loans)
    write_csv(folder / "exams.csv", "pupil grade mark", exams)
