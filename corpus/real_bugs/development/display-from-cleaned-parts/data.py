from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    estates = ["Château Brûlé", "Mont-Clair", "Três Rios", "Weißdorn", "Stony Ridge", "Peña Alta"]
    grapes = ["Merlot", "Riesling", "Sémillon", "Pinot Noir", "Albariño"]
    menus = []
    for n in range(120):
        wines = []
        for _ in range(rng.randint(1, 4)):
            estate, grape = rng.choice(estates), rng.choice(grapes)
            label = f"{estate} {grape}" if rng.random() < 0.9 else None
            price = rng.randint(18, 95)
            wines.append({"estate": estate, "grape": grape, "label": label, "price": price})
        menus.append({"restaurant": f"R{n:03}", "trading": rng.random() < 0.9, "wines": wines})
    write_jsonl(folder / "menus.jsonl", menus)
