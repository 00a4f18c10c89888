from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    boats = [(f"B{n:02}", rng.choice(["Oban", "Looe", "Wick"])) for n in range(16)]
    landings = [("B00", day, rng.randint(20, 400)) for day in (3, 11, 19)]
    for _ in range(200):
        kilos = rng.randint(20, 400)
        weight = rng.choices(
            [f"{kilos}.5", f" {kilos}.25", kilos, "two boxes", None], [8, 3, 5, 1, 1]
        )[0]
        landings.append((rng.choice(boats[1:])[0], rng.randint(1, 30), weight))
    write_csv(folder / "boats.csv", "boat harbour", boats)
    write_csv(folder / "landings.csv", "boat day weight", landings)
