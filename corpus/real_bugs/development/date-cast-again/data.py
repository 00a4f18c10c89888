from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl, write_lines


def write(folder: Path, rng: Random) -> None:
    paper, apps = [], []
    for n in range(300):
        site, count = f"block-{rng.choice('ABCDEFGH')}", rng.randint(1, 14)
        day = date(2024, 1, 1) + timedelta(rng.randrange(180))
        if n % 47 == 30:
            apps.append({"site": site, "ymd": [day.year, day.month, day.day], "count": count})
        elif rng.random() < 0.5:
            apps.append({"site": site, "at": f"{day}T{rng.randint(8, 17):02}:30", "count": count})
        else:
            written = "" if rng.random() < 0.04 else day.strftime("%d/%m/%Y")
            paper.append(f"{site}|{written}|{count}")
    write_lines(folder / "paper.txt", paper)
    write_jsonl(folder / "apps.jsonl", apps)
