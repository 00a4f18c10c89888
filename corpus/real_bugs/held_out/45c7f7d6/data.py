from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    usual = {"rye": 50, "white": 32, "spelt": 41}
    shifts = [
        {
            "oven": "oven-1",
            "cleaning": False,
            "batches": [{"loaf": "rye", "minutes": 18, "celsius": 205}],
        }
    ]
    for _ in range(110):
        batches = [
            {
                "loaf": loaf,
                "minutes": usual[loaf] + rng.randint(-6, 6),
                "celsius": rng.randint(195, 235) if rng.random() < 0.9 else None,
            }
            for loaf in rng.choices(list(usual), k=rng.randint(1, 3))
        ]
        shifts.append(
            {
                "oven": f"oven-{rng.randint(1, 4)}",
                "cleaning": rng.random() < 0.08,
                "batches": batches,
            }
        )
    write_jsonl(folder / "shifts.jsonl", shifts)
