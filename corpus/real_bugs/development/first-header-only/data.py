from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    messages = []
    for n in range(300):
        headers = [["Subject", f"Issue {n}"]]
        if rng.random() < 0.8:
            headers.append(["List-Id", rng.choice(["garden", "chess", "jazz"])])
        if rng.random() < 0.85:
            headers.append(
                [
                    rng.choice(["X-Scanned-By", "x-scanned-by"]),
                    rng.choice(["sieve", "moat", "heron "]),
                ]
            )
            if rng.random() < 0.12:
                headers.append(["X-Scanned-By", rng.choice(["moat", "backstop"])])
        messages.append(
            {"id": n, "folder": rng.choice(["inbox"] * 8 + ["drafts"]), "headers": headers}
        )
    write_jsonl(folder / "messages.jsonl", messages)
