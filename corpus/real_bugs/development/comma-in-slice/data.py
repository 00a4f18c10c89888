from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    tunes = []
    for n in range(240):
        length = rng.randint(3, 18)
        tunes.append(
            {
                "tune": n,
                "genre": rng.choice(["folk", "folk", "hymn", "march"]),
                "notes": "".join(rng.choices("CDEGA", k=length)),
                "chords": "".join(rng.choices("MMMmm7?", k=length)),
            }
        )
    write_jsonl(folder / "tunes.jsonl", tunes)
