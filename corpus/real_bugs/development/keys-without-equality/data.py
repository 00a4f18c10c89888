from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    blasts, picks = [], []
    for n in range(90):
        day, second = n // 3, 30_000 + n % 3 * 7000 + rng.randrange(3000)
        blasts.append(
            {
                "blast": f"Q{n:03}",
                "day": day,
                "second": second,
                "kg": rng.randrange(50, 900, 10),
                "misfire": n % 17 == 16,
            }
        )
        for station in rng.sample("ABCDEF", 3 if n == 0 else rng.randint(1, 4)):
            picks.append(
                {
                    "station": station,
                    "day": day,
                    "second": second + rng.randint(1, 18),
                    "amplitude": rng.randint(10 if n == 0 else 1, 60),
                }
            )
    picks += [
        {
            "station": rng.choice("ABCDEF"),
            "day": rng.randrange(30),
            "second": rng.randrange(20_000),
            "amplitude": rng.randint(1, 20),
        }
        for _ in range(60)
    ]
    write_jsonl(folder / "blasts.jsonl", blasts)
    write_jsonl(folder / "picks.jsonl", picks)
