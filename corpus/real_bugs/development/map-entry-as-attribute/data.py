from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    weighings = []
    for n in range(24):
        labels = {"silo": f"S{n % 4}", "feed": rng.choice(["barley", "maize", "pellets"])}
        full, use = rng.uniform(20, 40), rng.uniform(0.01, 0.06)
        for hour in rng.sample(range(240), 12):
            weighings.append(
                {
                    "farm": f"farm-{n // 4}",
                    "hour": hour,
                    "tonnes": round(full - use * hour, 2) if rng.random() < 0.96 else -1.0,
                    "labels": labels if rng.random() < 0.97 else {},
                }
            )
    rng.shuffle(weighings)
    write_jsonl(folder / "weighings.jsonl", weighings)
