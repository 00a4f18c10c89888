from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    reports = []
    for hour in range(24):
        for n in range(14):
            readings = {"warmth": rng.randint(16, 29), "humidity": rng.randint(50, 90)}
            if n % 3 == 0 and 8 <= hour < 22:
                readings["light"] = rng.randint(200, 900)
            mode = "calibrating" if n and rng.random() < 0.05 else "normal"
            reports.append(
                {"house": f"house-{n:02}", "hour": hour, "mode": mode, "readings": readings}
            )
    write_jsonl(folder / "reports.jsonl", reports)
