from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    words = (
        "black red leather canvas bag wallet scarf zip strap small large striped keys worn".split()
    )
    for name, letter, count in [("reports", "L", 50), ("handed_in", "H", 80)]:
        write_jsonl(
            folder / f"{name}.jsonl",
            [
                {
                    "id": f"{letter}{n:03}",
                    "station": rng.choice(["quay", "central", "heath", "mill"]),
                    "words": rng.sample(words, rng.randint(1, 3)),
                }
                for n in range(count)
            ],
        )
