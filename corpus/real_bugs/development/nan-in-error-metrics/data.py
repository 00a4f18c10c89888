from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    ovens = [(f"O{n:02}", rng.choice(["Arden", "Brandt", "Colle"])) for n in range(14)]
    bakes, probes = [], []
    for n in range(280):
        core = rng.uniform(88, 99)
        programme = rng.choices(["tin", "sourdough", "rolls", "clean"], [5, 5, 5, 1])[0]
        expected = "NaN" if n % 130 == 77 else round(core + rng.gauss(0, 2), 1)
        measured = "NaN" if n % 110 == 31 else None if n % 90 == 50 else round(core, 1)
        bakes.append((f"B{n:03}", rng.choice(ovens)[0], programme, expected))
        probes.append((f"B{n:03}", measured))
    write_csv(folder / "ovens.csv", "oven maker", ovens)
    write_csv(folder / "bakes.csv", "bake oven programme expected", bakes)
    write_csv(folder / "probes.csv", "bake measured", probes)
