from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    words = (
        "the and of ship wool rent frost cousin harvest debt sermon horse "
        "fever tide lease candle barley wedding toll mill"
    ).split()
    letters = [
        {
            "collection": collection,
            "path": f"letter-{n:02}",
            "transcribed": n % 10 != 9,
            "text": " ".join(rng.choices(words, k=rng.randint(6, 14))).capitalize(),
        }
        for collection in ("harbour", "manor", "parish", "guild")
        for n in range(50)
    ]
    write_jsonl(folder / "letters.jsonl", letters)
