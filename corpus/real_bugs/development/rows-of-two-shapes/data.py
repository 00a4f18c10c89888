from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    for dig in ["barrow", "villa", "wharf"]:
        finds = []
        for n in range(100):
            find = {
                "find": n,
                "trench": rng.choice("ABC"),
                "material": rng.choice(["Flint", "bone", "Pottery", "iron"]),
                "grams": rng.randint(1, 90),
            }
            if dig == "wharf" and rng.random() < 0.2:
                find["conservation"] = "kept wet"
            finds.append(find)
        write_jsonl(folder / f"{dig}.jsonl", finds)
