from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    passages = [
        {
            "docket": "" if rng.random() < 0.04 else f"CA-{rng.randrange(60):03}",
            "statute": f"S{rng.randrange(10)}",
            "use": rng.choice(["applied", "applied", "mentioned"]),
            "checked": rng.random() < 0.9,
            "section": rng.choice(["holding", "reasons", "background"]),
            "paragraph": rng.randint(1, 80),
        }
        for _ in range(400)
    ]
    write_jsonl(folder / "passages.jsonl", passages)
    write_csv(
        folder / "statutes.csv",
        "statute field repealed",
        [(f"S{n}", rng.choice(["tort", "land", "tax"]), n == 6) for n in range(10)],
    )
