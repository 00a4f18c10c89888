from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    offices = ["", "", "north/", "south/", "North/", "depot/"]
    headings = ["paper", "toner", "travel", "coffee"]
    invoices = [
        {
            "supplier": f"S{rng.randint(1, 15):02}",
            "approved": rng.random() < 0.9,
            "items": [
                {
                    "account": rng.choice(offices) + rng.choice(headings),
                    "pence": rng.randint(100, 9000),
                }
                for _ in range(rng.randint(0, 3))
            ],
        }
        for _ in range(180)
    ]
    write_jsonl(folder / "invoices.jsonl", invoices)
