from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    shows = [(f"show-{n:02}", rng.choice(["autumn"] * 4 + ["spring"])) for n in range(30)]
    charges = []
    for show, _ in shows:
        for venue in rng.sample(
            ["Corn Hall", "Lyric", "Pavilion", "Old Mill", "Guildhall"], rng.randint(1, 4)
        ):
            charges += [
                (show, venue, False, rng.randrange(200, 3000, 10), rng.random() < 0.05)
                for _ in range(rng.randint(2, 5))
            ]
        if rng.random() < 0.4:
            charges += [
                (show, "Arts Board", True, rng.randrange(300, 900, 10), False)
                for _ in range(rng.randint(1, 2))
            ]
    write_csv(folder / "shows.csv", "show season", shows)
    write_csv(folder / "charges.csv", "show payee levy amount disputed", charges)
