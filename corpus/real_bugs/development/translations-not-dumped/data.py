from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    foods = [
        ("Trout", "Truite", "Forelle"),
        ("Duck", "Canard", "Ente"),
        ("Pear", "Poire", "Birne"),
        ("Leek", "Poireau", "Lauch"),
        ("Lamb", "Agneau", "Lamm"),
    ]
    entries = []
    for n in range(240):
        english, french, german = rng.choice(foods)
        title = {"en": f"{english} {n}", "fr": f"{french} {n}"}
        if rng.random() < 0.6:
            title["de"] = f"{german} {n}"
        if rng.random() < 0.05:
            title["en"] = f"Trial {n}"
        courses = rng.sample(["starter", "main", "dessert"], rng.choice([0, 1, 1, 2]))
        tags = [{"name": "course", "value": course} for course in courses]
        tags.append({"name": "season", "value": rng.choice(["summer", "winter"])})
        entries.append({"code": f"D{n:03}", "title": title, "tags": tags})
    write_jsonl(folder / "catalogue.jsonl", entries)
