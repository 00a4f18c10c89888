from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    topics = [
        "Boiler service",
        "Bin day",
        "Roof leak",
        "Parking permits",
        "Garden party",
        "Lost keys",
        "Rent review",
        "Window cleaning",
        "",
    ]
    people = [f"tenant{n}" for n in range(60)]
    mail = []
    for n in range(160):
        topic = rng.choice(topics) if n else topics[0]
        replies = rng.choices([0, 1, 2, 3], [20, 25, 2, 1])[0] if n else 2
        subject = topic and "Re: " * replies + topic + rng.choice(["", "", "", " (urgent)"])
        mail.append(
            {
                "subject": subject,
                "sender": rng.choice(people),
                "recipients": rng.sample(people, rng.randint(1, 2)),
            }
        )
    rng.shuffle(mail)
    write_jsonl(folder / "mail.jsonl", mail)
