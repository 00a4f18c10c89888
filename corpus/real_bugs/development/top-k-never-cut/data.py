from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    courses = [(f"K{n:02}", n < 8 or rng.random() < 0.6) for n in range(16)]
    appeal = [rng.randint(1, 10) for _ in courses]
    enrolments = [
        (n, rng.choices(courses, appeal)[0][0], rng.choice(["paid", "paid", "funded", "withdrawn"]))
        for n in range(320)
    ]
    subscribers = [(f"S{n:03}", rng.choice(["en", "cy"]), rng.random() < 0.8) for n in range(40)]
    write_csv(folder / "courses.csv", "course bookable", courses)
    write_csv(folder / "enrolments.csv", "enrolment course status", enrolments)
    write_csv(folder / "subscribers.csv", "subscriber language opted_in", subscribers)
