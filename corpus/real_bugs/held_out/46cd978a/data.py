from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    readings = []
    for quantity, low, high in [("humidity", 50, 80), ("water", 0, 12), ("light", 200, 900)]:
        for sensor in range(3):
            for step in range(24):
                value = None if rng.random() < 0.05 else round(rng.uniform(low, high), 1)
                readings.append(
                    {
                        "quantity": quantity,
                        "sensor": f"{quantity[0]}{sensor}",
                        "minute": step * 30 + sensor * 4,
                        "value": value,
                    }
                )
    rng.shuffle(readings)
    write_jsonl(folder / "readings.jsonl", readings)
