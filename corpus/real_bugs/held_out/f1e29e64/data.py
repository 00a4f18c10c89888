from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    adverts = []
    for n in range(220):
        trees = rng.sample(["Oak", "Ash", "Birch", "Beech", "Alder"], rng.choice([1, 1, 2]))
        wood = rng.choice(["/", ", ", "/", "/", "-"]).join(trees)
        wood += ", " + rng.choice(["KD", "kiln", "air", "seasoned", "green"])
        crates = rng.randint(0, 30)
        if n == 83:
            wood, crates = "Oak-Ash, kiln", 12
        adverts.append(
            {"id": n, "wood": rng.choice(["", "", "Local ", "Best "]) + wood, "crates": crates}
        )
    write_jsonl(folder / "adverts.jsonl", adverts)
