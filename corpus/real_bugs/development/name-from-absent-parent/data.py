from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    def meters(utilities: list[str]) -> dict[str, list[int]]:
        return {utility: [rng.randint(20, 900) for _ in range(4)] for utility in utilities}

    properties = []
    for n in range(240):
        supplied = ["power", "water"] + (["gas"] if rng.random() < 0.8 else [])
        outbuildings = [
            {"meters": meters(rng.sample(["power", "water", "gas"], rng.randint(0, 2)))}
            for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        properties.append(
            {
                "property": n,
                "estate": rng.choice(["Ashby", "Holme", "Linton", "Wray"]),
                "occupied": rng.random() < 0.9,
                "meters": meters(supplied),
                "outbuildings": outbuildings,
            }
        )
    write_jsonl(folder / "properties.jsonl", properties)
