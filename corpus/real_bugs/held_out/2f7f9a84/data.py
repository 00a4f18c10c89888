from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    words = "the and for my some Spare seedlings, manure #swap beans hose slugs! free".split()
    notices = []
    for n in range(240):
        text = " ".join(rng.sample(words, rng.randint(3, 7)))
        if n % 19 == 7:
            text += " see www.pipandpod.com"
        elif n % 13 == 2:
            text += " at http://plots.example/rota"
        notices.append({"plot": rng.randint(1, 60), "text": text, "withdrawn": rng.random() < 0.08})
    write_jsonl(folder / "notices.jsonl", notices)
