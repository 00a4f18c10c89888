from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl, write_lines


def write(folder: Path, rng: Random) -> None:
    detectors = [f"D{n}" for n in range(6)]
    clips = []
    for n in range(220):
        levels = [rng.randint(5, 60) for _ in range(32)]
        for _ in range(rng.randint(0, 3) if n else 0):
            start, length = rng.randint(0, 25), rng.randint(2, 6)
            levels[start : start + length] = [rng.randint(100, 240) for _ in range(length)]
        clips.append(
            {
                "clip": f"T{n:03}",
                "detector": rng.choice(detectors),
                "rain": n > 0 and rng.random() < 0.1,
                "levels": levels,
            }
        )
    write_jsonl(folder / "clips.jsonl", clips)
    write_lines(
        folder / "detectors.txt",
        (f"{name} {rng.choice(['pond', 'barn', 'wood'])}" for name in detectors),
    )
