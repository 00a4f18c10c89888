from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    defects = [
        ("seam", "puckered"),
        ("seam", "open"),
        ("collar", "uneven"),
        ("button", "loose"),
        ("button", "cracked"),
        ("cloth", "stained"),
        ("cloth", "torn"),
        ("label", "upside-down"),
    ]
    inspections = []
    for n in range(320):
        found = rng.choices(defects, [8, 3, 4, 5, 1, 3, 1, 0])[0]
        inspections.append(
            {
                "garment": f"G{n:04}",
                "batch": rng.choice(["sample", "b1", "b2", "b3", "b4", "b5"]),
                "remark": "/".join(found) if rng.random() < 0.3 else "",
            }
        )
    write_jsonl(folder / "inspections.jsonl", inspections + rng.sample(inspections, 8))
    write_csv(
        folder / "allowances.csv",
        "stage defect allowed",
        [(*defect, rng.choice([0.01, 0.03, 0.05])) for defect in defects],
    )
