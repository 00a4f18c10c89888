from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    farms = [
        (f"F{n:02}", rng.choice(["north", "vale", "moor"]), str(n % 4 != 0).lower())
        for n in range(12)
    ]
    visits = []
    for n in range(260):
        kg, age, seen = rng.randint(60, 140), rng.randint(20, 60), []
        for _ in range(1 if rng.random() < 0.04 else rng.randint(2, 6)):
            seen.append({"kg": kg, "age_days": age})
            kg, age = kg + rng.randint(-8, 70), age + rng.randint(25, 45)
        if rng.random() < 0.02:
            seen[-1]["kg"] = 999
        visits.append(
            {
                "tag": f"C{n:04}",
                "farm": rng.choice(farms)[0],
                "today": seen[-1],
                "earlier": seen[:-1] or None,
            }
        )
    write_csv(folder / "farms.csv", "farm county certified", farms)
    write_jsonl(folder / "weighings.jsonl", visits)
