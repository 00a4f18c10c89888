from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    places = [
        (site, room, label)
        for site in ("east-1", "east-2", "west-1", "north-1")
        for room in ("cold-a", "cold-b", "dry")
        for label in ("top", "low")
    ]
    shelves = [(f"S{n:02}", *place) for n, place in enumerate(places)]
    species = ["vetch", "clover", "barley", "flax", "teasel", "yarrow"]
    packets = [
        (
            n,
            rng.choice(shelves)[0],
            rng.choice(species),
            rng.randint(5, 400),
            rng.choice(["sealed", "sealed", "opened", "discarded"]),
        )
        for n in range(220)
    ]
    write_csv(folder / "shelves.csv", "shelf_id site room label", shelves)
    write_csv(folder / "packets.csv", "packet shelf_id species grams status", packets)
