from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    hotels = [(f"H{n:02}", ["lakeside", "alpine", "harbour", "dunes"][n % 4]) for n in range(10)]
    stays = []
    for n in range(400):
        meals = [
            {
                "name": rng.choice(["breakfast", "lunch", "dinner"]),
                "cents": 99_999 if rng.random() < 0.01 else rng.randint(900, 9000),
            }
            for _ in range(rng.randint(1, 4))
        ]
        treatments = [
            {"name": rng.choice(["massage", "sauna", "facial"]), "cents": rng.randint(2500, 14_000)}
            for _ in range(rng.choice([0, 0, 1, 1, 2]))
        ]
        status = rng.choice(["checked-out"] * 5 + ["in-house"])
        stays.append(
            {
                "stay": n,
                "hotel": rng.choice(hotels)[0],
                "status": status,
                "nights": rng.randint(0, 9),
                "meals": meals,
                "treatments": treatments,
            }
        )
    write_csv(folder / "hotels.csv", "hotel resort", hotels)
    write_jsonl(folder / "stays.jsonl", stays)
