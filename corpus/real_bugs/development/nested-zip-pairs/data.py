from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    lots = [
        {
            "lot": n,
            "vineyard": f"V{rng.randrange(9)}",
            "grape": rng.choice(["gamay", "merlot", "syrah"]),
            "ph": round(rng.uniform(3.1, 3.9), 2),
            "sugar": round(rng.uniform(0.5, 9), 1),
            "litres": rng.randint(20, 2000),
        }
        for n in range(260)
    ]
    write_jsonl(folder / "lots.jsonl", lots)
