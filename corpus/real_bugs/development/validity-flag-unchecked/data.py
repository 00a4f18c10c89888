from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    labels = ["northwind", "northstar", "harbour"]
    albums = [
        (
            f"A{n:03}",
            rng.choice(labels),
            rng.choice([1, 1, 1, 2, 3]),
            int(rng.random() > 0.1),
            rng.randint(1995, 2024),
        )
        for n in range(50)
    ]
    albums[7] = ("A007", "northwind", 1, 0, 2011)
    tracks = [
        (f"{album}-{n:02}", album, rng.randint(110, 420), rng.randint(12, 60))
        for album, *_ in albums
        for n in range(rng.randint(4, 11))
    ]
    write_csv(
        folder / "states.csv", "state_id state", [(1, "RELEASED"), (2, "DRAFT"), (3, "DELETED")]
    )
    write_csv(folder / "albums.csv", "album label state_id is_valid year", albums)
    write_csv(folder / "tracks.csv", "track album seconds megabytes", tracks)
