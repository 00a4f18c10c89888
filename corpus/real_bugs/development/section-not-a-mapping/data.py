from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl, write_lines


def write(folder: Path, rng: Random) -> None:
    towns = {f"CH{n:02}": rng.choice(["Alder", "Brook", "Cove", "Dunmere"]) for n in range(16)}
    odd = rng.sample(range(30, 360), 3)
    sessions = []
    for n in range(360):
        charger = {
            "id": rng.choice(list(towns)),
            "plug": rng.choice(["type2", "ccs"]),
            "network": rng.choice(["kerbside", "motorway", "depot", "private"]),
        }
        session = {"session": n, "wh": rng.randint(2000, 60000), "charger": charger}
        if n in odd:
            session["driver"] = rng.choice([None, "guest"])
        elif rng.random() < 0.9:
            session["driver"] = {
                "card": rng.randrange(900),
                "privacy": {"share": rng.random() < 0.8},
            }
        sessions.append(session)
    write_lines(folder / "chargers.txt", (f"{charger} {town}" for charger, town in towns.items()))
    write_jsonl(folder / "sessions.jsonl", sessions)
