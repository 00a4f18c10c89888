from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    names = [
        "Ridgeway",
        "Mill Race",
        "Beacon",
        "Fernside",
        "Old Quarry",
        "Saltmarsh",
        "Larches",
        "Tarn",
    ]
    (folder / "counters").mkdir(exist_ok=True)
    for name in names:
        days = [
            (
                f"2024-07-{day:02}",
                rng.randint(10, 240),
                rng.choices(["good", "low", "flat"], [16, 3, 1])[0],
            )
            for day in range(1, 32)
        ]
        write_csv(folder / "counters" / f"{name}.csv", "day passes battery", days)
    trails = [(name, rng.choice(["Asha", "Bryn", "Cole"]), name != "Tarn") for name in names]
    write_csv(folder / "trails.csv", "trail ranger open", trails)
