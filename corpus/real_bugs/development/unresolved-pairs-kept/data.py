from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    clips = []
    for n in range(300):
        pairs = []
        for _ in range(rng.randint(1, 3)):
            first = None if rng.random() < 0.04 else rng.choice(["lynx", "fox", "owl"])
            second = None if rng.random() < 0.04 else rng.choice(["hare", "vole", "grouse"])
            pairs.append(
                {
                    "kind": rng.choice(["hunt", "hunt", "pass"]),
                    "taxon1": first,
                    "taxon2": second,
                    "resolved": bool(first and second),
                    "confidence": round(rng.random(), 2),
                }
            )
        clips.append(
            {
                "clip": n,
                "camera": f"C{rng.randrange(12)}",
                "hour": rng.randrange(24),
                "pairs": pairs,
            }
        )
    write_jsonl(folder / "clips.jsonl", clips)
    write_csv(
        folder / "cameras.csv",
        "camera reserve working",
        [(f"C{n}", ["glen", "fen", "heath"][n % 3], n != 7) for n in range(12)],
    )
