from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    codes = ["gluten", "egg", "milk", "soy", "celery", "sesame"]
    dishes = [
        {
            "dish": f"D{n:02}",
            "course": rng.choice(["soup", "main", "sweet"]),
            "status": "retired" if n % 9 == 8 else "on-menu",
            "declared": [""] if n % 18 == 4 else rng.sample(codes, rng.randint(0, 3)),
        }
        for n in range(50)
    ]
    servings = [
        (
            rng.choice(["east", "west", "quay", "annex"]),
            f"D{rng.randrange(50):02}",
            rng.randint(1, 30),
            rng.randint(1, 90),
            rng.random() < 0.1,
        )
        for _ in range(400)
    ]
    write_jsonl(folder / "dishes.jsonl", dishes)
    write_csv(folder / "servings.csv", "canteen dish day portions staff_meal", servings)
