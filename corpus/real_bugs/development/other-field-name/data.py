from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    pantry = [
        "Flour",
        "rice",
        "Lentils",
        "onion",
        "Lemon",
        "butter",
        "salt",
        "water",
        "egg",
        "tomato",
    ]
    recipes = []
    for n in range(240):
        ingredients = [
            {"product": name, "grams": rng.randrange(10, 500, 10)}
            for name in rng.sample(pantry, rng.randint(2, 4))
        ]
        if rng.random() < 0.1:
            ingredients.insert(0, {"heading": "For the base"})
        recipe = {"id": n, "published": rng.random() < 0.9, "ingredients": ingredients}
        if rng.random() < 0.3:
            kind, text = rng.choice(
                [
                    ("tip", "Serve warm"),
                    ("tip", "Freezes well"),
                    ("garnish", "Chives"),
                    ("garnish", "lemon"),
                ]
            )
            recipe["notes"] = [{"kind": kind, "text": text}]
        recipes.append(recipe)
    write_jsonl(folder / "recipes.jsonl", recipes)
