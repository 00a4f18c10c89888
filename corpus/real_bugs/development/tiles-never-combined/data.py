from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    tiles = []
    for day in range(1, 21):
        for top in range(0, 12, 3):
            for left in range(0, 15, 5):
                cells = [
                    [
                        -1 if day > 1 and rng.random() < 0.05 else rng.randint(10, 45)
                        for _ in range(5)
                    ]
                    for _ in range(3)
                ]
                tiles.append(
                    {
                        "day": day,
                        "top": top,
                        "left": left,
                        "gain": rng.choice([1, 2]),
                        "blur": 0.1 if day == 1 else round(rng.random() * 0.9, 2),
                        "cells": cells,
                    }
                )
    write_jsonl(folder / "tiles.jsonl", tiles)
