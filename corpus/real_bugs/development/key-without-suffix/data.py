from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    words = ["Castle", "Rally", "Orbit", "Harvest", "Dungeon", "Reef"]
    games = []
    for n in range(200):
        title = f"{' '.join(rng.sample(words, 2))} {n}"
        for revision in range(rng.randint(1, 2)):
            shops = rng.sample(["deshop", "frshop", "ukshop", "deoutlet"], rng.randint(1, 3))
            listings = {
                shop: {"title": title, "price": rng.randint(5, 60)}
                for shop in (shops if n else ["deshop", "ukshop"])
            }
            games.append(
                {
                    "number": f"G{n:04}",
                    "revision": revision,
                    "withdrawn": n > 0 and rng.random() < 0.08,
                    "listings": listings,
                }
            )
    write_jsonl(folder / "games.jsonl", games)
