from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    ships = [
        {"id": f"V{n:03}", "rig": rng.choice(["brig", "barque", "ketch", "steam"])}
        for n in range(50)
    ]
    ships[0]["rig"] = "brig"
    entries = [{"ship": "V000", "period": f"1871-0{rng.randint(1, 9)}-{rng.randint(10, 28)}"}]
    for _ in range(260):
        year = rng.randint(1852, 1890)
        forms = [
            str(year),
            f"{year}-{year % 100 + rng.randint(1, 6)}",
            f"{year} [{year + 1}]",
            f"{year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            None,
        ]
        entries.append(
            {"ship": rng.choice(ships)["id"], "period": rng.choices(forms, [10, 5, 3, 1, 1])[0]}
        )
    rng.shuffle(entries)
    write_jsonl(folder / "ships.jsonl", ships)
    write_jsonl(folder / "register.jsonl", entries)
