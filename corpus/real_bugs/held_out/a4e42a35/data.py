from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    categories = [
        ("dahlia", "A", "true"),
        ("rose", "A", "true"),
        ("aster", "B", "true"),
        ("orchid", "C", "false"),
    ]
    entries, findings = [], []
    for n in range(180):
        grower = rng.choice(["ada finch", " Tom Reed", "ines moss", "RAJ HOLT", "una pike"])
        category, stems = rng.choice(categories)[0], str(rng.randint(1, 9))
        paid = rng.random() < 0.9
        if n % 23 == 17:
            category, paid = "rose", True
            stems = "a few" if n % 2 == 0 else "250"
            findings.append({"entry": n, "scope": "entry", "level": "error"})
        elif rng.random() < 0.12:
            findings.append({"entry": n, "scope": "entry", "level": "notice"})
        entries.append((n, grower, category, stems, str(paid).lower()))
    write_csv(folder / "entries.csv", "entry grower category stems fee_paid", entries)
    write_csv(folder / "categories.csv", "category tent open", categories)
    write_jsonl(folder / "form_findings.jsonl", findings)
