from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    stations = [(f"radio-{n}", n != 2, rng.choice(["en", "cy", "gd"])) for n in range(6)]
    episodes = [
        {
            "episode": n,
            "station": rng.choice(stations)[0],
            "title": f"{rng.choice(['Tides', 'Moths', 'Bridges', 'Salt'])} {rng.randint(1, 9)} ",
            "feedIds": rng.sample(
                ["science", "history", "arts", "farming"], rng.choice([1, 1, 1, 2, 3])
            ),
            "audio": None if rng.random() < 0.05 else {"seconds": rng.randint(30, 3000)},
        }
        for n in range(260)
    ]
    write_csv(folder / "stations.csv", "station licensed language", stations)
    write_jsonl(folder / "episodes.jsonl", episodes)
