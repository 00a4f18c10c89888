from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    birds = ["wren", "robin", "dunnock", "blackcap", "chiffchaff"]
    clips, reviews = [], []
    for n in range(260):
        guess = rng.choice(birds)
        heard = guess if rng.random() < 0.75 else rng.choice(birds)
        clips.append((f"A{n:03}", f"site-{rng.randrange(7)}", round(rng.uniform(1, 12), 1), guess))
        reviews.append((f"A{n:03}", None if n % 61 == 40 else rng.choice([heard, heard.title()])))
    write_csv(folder / "clips.csv", "clip site seconds guess", clips)
    write_csv(folder / "reviews.csv", "clip heard", reviews)
