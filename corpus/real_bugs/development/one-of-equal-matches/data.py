from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    winds = [
        {
            "mast": f"{valley}{n}",
            "valley": valley,
            "km": 25 * n,
            "minute": minute,
            "height": height,
            "knots": -1 if minute > 300 and rng.random() < 0.04 else rng.randint(0, 25),
        }
        for valley in "NS"
        for n in range(3)
        for minute in range(0, 800, 45)
        for height in (10, 50, 120)
    ]
    launches = [
        {
            "flight": f"F{n:02}",
            "valley": rng.choice("NS"),
            "km": rng.randint(0, 55),
            "minute": rng.randint(30, 200 if n == 0 else 750),
            "flown": n % 9 != 8,
        }
        for n in range(45)
    ]
    write_jsonl(folder / "winds.jsonl", winds)
    write_jsonl(folder / "launches.jsonl", launches)
