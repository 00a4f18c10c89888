from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    larder = {
        "starter": ["celery", "leek", "egg", "cress", "mustard"],
        "main": ["beef", "mustard", "potato", "milk", "carrot"],
        "dessert": ["almond", "milk", "egg", "pear", "sugar"],
    }
    menus = []
    for n in range(40):
        courses = ""
        for course, stock in larder.items():
            dishes = [rng.sample(stock, 2) for _ in range(rng.randint(1, 2))]
            if (n, course) == (0, "main"):
                dishes[0] = ["beef", "mustard"]
            courses += f'<course name="{course}">'
            for dish in dishes:
                parts = "".join(f'<ingredient name="{name}"/>' for name in dish)
                courses += f"<dish>{parts}</dish>"
            courses += "</course>"
        status = "retired" if n % 7 == 6 else "current"
        menus.append(f'<menu id="M{n:02}" status="{status}">{courses}</menu>')
    write_lines(folder / "menus.xml", menus)
