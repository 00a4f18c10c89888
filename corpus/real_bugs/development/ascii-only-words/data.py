from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    english = "red blue old new small large oak steel table bicycle lamp sofa desk cheap".split()
    greek = "παλιό μικρό μεγάλο τραπέζι ποδήλατο λάμπα καναπές γραφείο φθηνό ξύλινο".split()
    adverts = []
    for n in range(260):
        section = rng.choice(["home", "sport", "office"])
        text = " ".join(rng.sample(greek if rng.random() < 0.06 else english, 5))
        if adverts and rng.random() < 0.15:
            earlier = rng.choice(adverts)
            section, text = earlier["section"], earlier["text"].capitalize() + "!"
        adverts.append({"id": n, "section": section, "text": text, "removed": rng.random() < 0.05})
    write_jsonl(folder / "adverts.jsonl", adverts)
