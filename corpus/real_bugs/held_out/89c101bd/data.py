from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl, write_lines


def write(folder: Path, rng: Random) -> None:
    phrases = ["thin walls", "cold shower", "slow lift", "hard bed"]
    praise = ["lovely view", "kind staff", "good breakfast", "quiet street", "easy parking"]
    reviews = []
    for _ in range(200):
        remarks = rng.sample(praise, 2) + rng.sample(phrases, rng.choice([0, 0, 0, 1, 2]))
        rng.shuffle(remarks)
        reviews.append(
            {
                "hotel": f"H{rng.randint(1, 6)}",
                "verified": rng.random() < 0.85,
                "text": ", ".join(remarks).capitalize() + ".",
            }
        )
    write_lines(folder / "phrases.txt", phrases)
    write_jsonl(folder / "reviews.jsonl", reviews)
