from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl, write_lines


def write(folder: Path, rng: Random) -> None:
    lorries = [f"G{n:02}" for n in range(12)]
    runs = []
    for n in range(200):
        east, north, points = rng.randint(420000, 440000), rng.randint(550000, 570000), []
        for _ in range(rng.randint(65, 90) if rng.random() < 0.04 else rng.randint(10, 30)):
            east, north = east + rng.randint(-300, 300), north + rng.randint(-300, 300)
            points.append([east, north])
        runs.append(
            {
                "run": n,
                "lorry": rng.choice(lorries),
                "spreading": rng.random() < 0.9,
                "points": points,
            }
        )
    write_jsonl(folder / "runs.jsonl", runs)
    write_lines(
        folder / "lorries.txt", (f"{name} {rng.choice(['moor', 'coast'])}" for name in lorries)
    )
