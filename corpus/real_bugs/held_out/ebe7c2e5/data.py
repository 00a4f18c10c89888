from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    guides = []
    for n in range(170):
        languages = rng.sample(
            ["English", "french", "Polish ", "Tamil", "welsh", "Greek"], rng.randint(1, 3)
        )
        if rng.random() < 0.09:
            languages.insert(rng.randint(0, 1), rng.choice(["N/A", "other", "TBC"]))
        guides.append(
            {
                "guide": f"G{n:03}",
                "town": rng.choice(["bath", "york", "ely"]),
                "licensed": rng.random() < 0.9,
                "languages": languages,
            }
        )
    write_jsonl(folder / "guides.jsonl", guides)
