import json
from base64 import b64encode
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    uploads = []
    for _ in range(260):
        packets = []
        for day in range(rng.randint(0, 3)):
            text = json.dumps({"day": day, "steps": rng.randint(500, 42_000)})
            packets.append(
                b64encode((text[:-6] if rng.random() < 0.012 else text).encode()).decode()
            )
        uploads.append({"device": f"D{rng.randrange(50):02}", "packets": packets})
    write_jsonl(folder / "uploads.jsonl", uploads)
    write_csv(
        folder / "teams.csv",
        "device team",
        [(f"D{n:02}", rng.choice(["hares", "snails", "striders", "amblers"])) for n in range(50)],
    )
