from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    bakeries = [(f"B{n:02}", rng.choice(["coast", "hills", "city"])) for n in range(10)]
    spread = {bakery: rng.choice([4, 10, 25]) for bakery, _ in bakeries}
    samples = []
    for _ in range(420):
        bakery, loaf, on_tray = (
            rng.choice(bakeries)[0],
            rng.choice(["tin"] * 4 + ["roll"]),
            rng.random() < 0.3,
        )
        grams = round(rng.gauss(800 if loaf == "tin" else 90, spread[bakery]))
        samples.append((bakery, loaf, grams + 35 * on_tray, on_tray))
    write_csv(folder / "bakeries.csv", "bakery area", bakeries)
    write_csv(folder / "samples.csv", "bakery loaf gross on_tray", samples)
