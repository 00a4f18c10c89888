from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    reasons = [
        ("000", "unspecified"),
        ("112", "van full"),
        ("205", "bad address"),
        ("330", "weather"),
        ("417", "customs"),
    ]
    depots = ["Leith", "Hull", "Derby", "Truro"]
    parcels = []
    for n in range(240):
        legs = [
            {
                "depot": depot,
                "holds": [{"code": rng.choice(reasons[:4])[0]}] if rng.random() < 0.45 else [],
            }
            for depot in rng.sample(depots, rng.randint(1, 3))
        ]
        parcels.append({"parcel": n, "promised": 3, "days": rng.randint(1, 8), "legs": legs})
    rng.choice(parcels).update(
        days=9,
        legs=[
            {"depot": "Leith", "holds": [{"code": "000"}]},
            {"depot": "Hull", "holds": [{"code": "417"}]},
        ],
    )
    write_csv(folder / "reasons.csv", "code reason", reasons)
    write_jsonl(folder / "parcels.jsonl", parcels)
