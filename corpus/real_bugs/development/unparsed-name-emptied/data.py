from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    people = "amara bruno chen dalia emeka freya goran hana ivo juno kemal lena".split()
    printers = [(f"P{n}", n % 3 + 1) for n in range(7)]
    jobs = []
    for n in range(340):
        person = rng.choice(people)
        owner = f"site:hq;user:{4100 + people.index(person)};user:{person}"
        if rng.random() < 0.04:
            owner = rng.choice(["reception", "scan-station", "visitor17"])
        if rng.random() < 0.3:
            owner += f"?tray={rng.randint(1, 3)}"
        jobs.append(
            {
                "job": n,
                "owner": owner,
                "printer": rng.choice(printers)[0],
                "pages": rng.randint(1, 30),
                "copies": rng.choice([1, 1, 1, 2, 5]),
                "outcome": "printed" if rng.random() < 0.9 else "cancelled",
            }
        )
    write_csv(folder / "printers.csv", "printer floor", printers)
    write_jsonl(folder / "jobs.jsonl", jobs)
