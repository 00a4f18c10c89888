from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    parts = ["panel", "leg", "shelf", "hinge", "rail", "bracket", "dowel"]
    fixings = ["washer", "screw", "dowel", "bracket"]
    designs = []
    for n in range(220):
        placed = {
            part: [
                {
                    "step": rng.randint(1, 12),
                    "fixings": {
                        fixing: rng.randint(1, 8)
                        for fixing in rng.sample(fixings, rng.choice([0, 0, 1, 2]))
                    },
                }
                for _ in range(rng.randint(1, 2))
            ]
            for part in rng.sample(parts, rng.randint(1, 3))
        }
        designs.append(
            {
                "design": f"F{n:03}",
                "on_sale": rng.random() < 0.9,
                "ranges": rng.sample(["kitchen", "office", "garden", "nursery"], rng.randint(1, 2)),
                "parts": {**placed, "carton": [{"step": 0, "fixings": {}}]},
            }
        )
    write_jsonl(folder / "designs.jsonl", designs)
