from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    mixes = [(0.25, 0.25, 0.25, 0.25), (0.5, 0.5, 0, 0), (0.1, 0.6, 0.3, 0), (0, 0, 0.4, 0.6)]
    campaigns = [(f"C{n:02}", f"R{n % 20:02}", *mixes[n % 4]) for n in range(28)]
    ratings = []
    for station in range(20):
        for slot in range(12):
            heard = [
                rng.choices([round(rng.uniform(0.02, 0.5), 3), None, 1.0], [95, 4, 1])[0]
                for _ in range(4)
            ]
            if (station, slot) == (3, 2):
                heard = [None, 0.08, 0.46, 0.61]
            ratings.append((f"R{station:02}", f"S{station:02}-{slot:02}", *heard))
    write_csv(
        folder / "campaigns.csv",
        "campaign station teen_share young_share middle_share senior_share",
        campaigns,
    )
    write_csv(folder / "ratings.csv", "station show teen young middle senior", ratings)
