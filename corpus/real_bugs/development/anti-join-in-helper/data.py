from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    symptoms = ["WF1", "WF3", "WF6", "PW1", "RT1", "RT2", "TV1", "TV4", "LN2"]
    visits, swaps = [], []
    for n in range(340):
        visit = f"V{n:04}"
        priority, result = rng.choice(["U1", "U2", "R1"]), rng.choice([1, 1, 2, 3, 8])
        symptom, swapped = rng.choice(symptoms), rng.random() < 0.2
        if n == 11:
            priority, result, symptom, swapped = "U1", 1, "RT2", True
        miles = round(rng.uniform(1, 30), 1)
        visits.append((visit, f"X{rng.randrange(10)}", priority, result, symptom, miles))
        if swapped:
            swaps.append((visit, rng.choice(["router", "set-top box", "adapter"])))
    exchanges = [(f"X{n}", rng.choice(["Avon", "Fife", "Kent"])) for n in range(10)]
    write_csv(folder / "visits.csv", "visit exchange priority result symptom miles", visits)
    write_csv(folder / "swaps.csv", "visit device", swaps)
    write_csv(folder / "exchanges.csv", "exchange county", exchanges)
