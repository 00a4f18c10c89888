from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    readings = [
        {
            "meter": f"M{estate}{n}",
            "estate": estate,
            "x": 501 * n,
            "y": 200,
            "minute": minute,
            "db": None if minute > 400 and rng.random() < 0.05 else rng.randint(35, 90),
        }
        for estate in "ABC"
        for n in range(2)
        for minute in range(0, 900, 21)
    ]
    complaints = [
        {
            "id": f"C{n:03}",
            "estate": rng.choice("ABC"),
            "x": rng.randint(0, 500),
            "y": rng.randint(0, 400),
            "minute": rng.randint(100, 300 if n == 0 else 800),
            "withdrawn": n % 12 == 11,
        }
        for n in range(70)
    ]
    gaps = {reading["minute"] for reading in readings if reading["db"] is None}
    # With no complaint next to a gap, one reading is always closest.
    complaints = [c for c in complaints if all(abs(c["minute"] - gap) > 10 for gap in gaps)]
    write_jsonl(folder / "readings.jsonl", readings)
    write_jsonl(folder / "complaints.jsonl", complaints)
