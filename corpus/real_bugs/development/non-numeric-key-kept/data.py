from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    odd = rng.sample(range(320), 4)
    claims = []
    for n in range(320):
        serial = f"2503{rng.randint(10, 19)}{rng.randrange(10_000):04}"
        if n in odd:
            serial = rng.choice(["unreadable", "SN-PENDING", "n/a", "25O3140917"])
        product = {
            "model": rng.choice(["k2", "K2", "K5", "K9"]),
            "serial": serial,
            "plant": rng.choice("AB"),
        }
        accepted = n in odd or rng.random() < 0.85
        claim = {"claim": n, "status": "accepted" if accepted else "refused", "product": product}
        if n in odd or rng.random() < 0.96:
            claim["refund"] = {"pence": rng.choice([1999, 2499, 3950])}
        claims.append(claim)
    write_jsonl(folder / "returns.jsonl", claims)
