from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    pumps, faults, monitoring = [], [], []
    for n in range(140):
        pump, installed, watched = (
            f"P{n:03}",
            date(2020, 1, 1) + timedelta(rng.randrange(700)),
            rng.randint(100, 1200),
        )
        pumps.append((pump, rng.choice(["axial", "screw", "vane"]), rng.randint(1, 15), installed))
        if rng.random() < 0.92:
            monitoring.append((pump, installed + timedelta(watched)))
        for _ in range(rng.randint(0, 4)):
            faults.append(
                (
                    pump,
                    installed + timedelta(rng.randint(1, watched)),
                    rng.choice(["stopped", "stopped", "noisy"]),
                )
            )
    write_csv(folder / "pumps.csv", "pump model kw installed", pumps)
    write_csv(folder / "faults.csv", "pump day severity", faults)
    write_csv(folder / "monitoring.csv", "pump monitored_until", monitoring)
