from datetime import UTC, datetime
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    frames = []
    for _ in range(300):
        epoch = 1_714_521_600 + rng.randrange(10 * 86_400)
        frames.append(
            {
                "station": f"G{rng.randrange(8)}",
                "epoch": epoch,
                "utc_day": f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%d}",
                "bytes": rng.randint(200_000, 9_000_000),
                "checksum_ok": rng.random() < 0.94,
            }
        )
    stations = [(f"G{n}", rng.choice(["Polar Link", "Skyway"])) for n in range(8)]
    write_jsonl(folder / "frames.jsonl", frames)
    write_csv(folder / "stations.csv", "station operator", stations)
