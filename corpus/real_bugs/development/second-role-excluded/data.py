from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    def node(text: str, roles: list[str], *children: object) -> dict[str, object]:
        return {"text": text, "roles": roles, "children": children}

    recipes = []
    for n in range(200):
        steps = []
        for _ in range(rng.randint(1, 3)):
            names = rng.sample(
                ["Basil", "leek", "rice", "butter", "lemon", "saffron", "egg"], rng.randint(2, 3)
            )
            leaves = [
                node(
                    name,
                    ["ingredient", "measured"]
                    if name == "saffron" or rng.random() < 0.15
                    else ["ingredient"],
                )
                for name in names
            ]
            steps.append(
                node(
                    "step",
                    ["step"],
                    leaves[0],
                    node(rng.choice(["stir", "fry"]), ["action"], *leaves[1:]),
                )
            )
        recipes.append({"recipe": n, "published": rng.random() < 0.9, "steps": steps})
    write_jsonl(folder / "recipes.jsonl", recipes)
