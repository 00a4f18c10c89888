from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    buoys = [(f"B{n:02}", rng.choice(["inner", "middle", "outer"])) for n in range(15)]
    year_2000, june_2023 = 946_684_800, 1_685_577_600
    messages = []
    for _ in range(360):
        sent = june_2023 + rng.randrange(20 * 86_400)
        received = sent + rng.randint(5, 900)
        messages.append(
            {
                "buoy": rng.choice(buoys)[0],
                "sent_epoch": sent,
                "received_day": round((received - year_2000) / 86_400, 7),
                "checksum_ok": rng.random() < 0.95,
            }
        )
    write_csv(folder / "buoys.csv", "buoy fjord", buoys)
    write_jsonl(folder / "messages.jsonl", messages)
