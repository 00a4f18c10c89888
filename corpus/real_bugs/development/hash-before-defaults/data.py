from hashlib import md5
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    drafts, published = [], []
    for n in range(280):
        item, gallery, year = (
            f"M{n:04}",
            rng.choice(["glass", "clocks", "maps"]),
            rng.randint(1650, 1950),
        )
        maker = (
            None
            if n == 12 or rng.random() < 0.06
            else rng.choice(["Aldous", "Brandt", "Corvi", "Dunn"])
        )
        drafts.append((item, gallery, maker, year + (n % 15 == 1), "yes" if n % 11 == 0 else "no"))
        if n < 260:
            published.append(
                (item, md5(f"{item}|{gallery}|{maker or 'Unknown'}|{year}".encode()).hexdigest())
            )
    write_csv(folder / "drafts.csv", "item gallery maker year on_loan", drafts)
    write_csv(folder / "published.csv", "item published_hash", published)
