from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    defects = [
        ("D1", "underfilled"),
        ("D2", "loose cap"),
        ("D3", "skewed label"),
        ("D4", "chipped neck"),
    ]
    reject_rate = {f"line-{n}": rng.choice([0.03, 0.2, 0.35]) for n in range(1, 9)}
    bottles = []
    for n in range(1600):
        line = rng.choice(list(reject_rate))
        found = (
            rng.sample([code for code, _ in defects], rng.choice([1, 1, 1, 2]))
            if rng.random() < reject_rate[line]
            else []
        )
        bottles.append(
            {
                "bottle": n,
                "line": line,
                "batch": rng.choice(["b1", "b2", "b3", "b4", "trial"]),
                "defects": found,
            }
        )
    write_csv(folder / "defects.csv", "code name", defects)
    write_jsonl(folder / "inspections.jsonl", bottles)
