from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    fields = {
        "email": ["subject", "body"],
        "chat": ["transcript"],
        "form": ["details"],
        "phone": ["note"],
        "counter": ["note"],
    }
    tickets = []
    for n in range(200):
        channel = rng.choice(list(fields))
        ticket = {"id": n, "channel": channel, "spam": rng.random() < 0.06}
        for name in fields[channel]:
            part = rng.choice([f"PN-{rng.randint(101, 108)}"] * 3 + ["the lid"])
            ticket[name] = f"{part} {rng.choice(['rattles', 'has split', 'never came'])}"
        tickets.append(ticket)
    write_jsonl(folder / "tickets.jsonl", tickets)
