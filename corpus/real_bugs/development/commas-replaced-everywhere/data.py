from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    composers = ["Byrd", "Tallis", "Holst", "Elgar", "Parry", "Victoria", "Anon", "Bach, J. S."]
    shelves = [(f"S{n}", ["vestry", "loft"][n % 2]) for n in range(8)]
    scores = [
        {
            "number": n,
            "title": f"{rng.choice(['Anthem', 'Carol', 'Motet', 'Round'])} {rng.randint(1, 40)}",
            "composer": rng.choice(composers),
            "voices": rng.sample(["soprano", "alto", "tenor", "bass"], rng.randint(1, 4)),
            "copies": rng.randint(8, 40),
            "on_loan": rng.randint(0, 8),
            "shelf": rng.choice(shelves)[0],
        }
        for n in range(200)
    ]
    write_csv(folder / "shelves.csv", "shelf room", shelves)
    write_jsonl(folder / "scores.jsonl", scores)
