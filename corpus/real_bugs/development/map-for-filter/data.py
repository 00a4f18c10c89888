from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    models = {f"F{n:03}": rng.choice(["city", "cargo", "step-through"]) for n in range(70)}
    beacons = []
    for sent in range(300):
        frame = rng.choice(list(models))
        beacon = {
            "sent": sent,
            "model": models[frame],
            "state": rng.choice(["docked", "docked", "riding"]),
            "charge": rng.randint(2, 100),
        }
        if rng.random() < 0.92:
            beacon["frame"] = frame
        beacons.append(beacon)
    write_jsonl(folder / "beacons.jsonl", beacons)
