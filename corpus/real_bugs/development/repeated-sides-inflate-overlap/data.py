from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    larder = "onion garlic butter leek lemon rice tomato thyme cream celery fennel barley".split()
    firsts, seconds = ([f"{course}-{n:02}" for n in range(25)] for course in ("starter", "main"))
    recipes = [
        (dish, ingredient, rng.randint(1, 120))
        for dish in firsts + seconds
        for ingredient in rng.sample(larder, rng.randint(4, 7))
    ]
    pairs = rng.sample([(first, second) for first in firsts for second in seconds], 45)
    menus = [(f"M{n:02}", *pair, rng.randint(0, 80)) for n, pair in enumerate(pairs)]
    write_csv(folder / "recipes.csv", "dish ingredient grams", recipes)
    write_csv(folder / "menus.csv", "menu first second orders", menus)
