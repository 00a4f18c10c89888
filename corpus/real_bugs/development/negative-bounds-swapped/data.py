from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv, write_jsonl


def write(folder: Path, rng: Random) -> None:
    suppliers = [(f"V{n}", rng.choice(["east", "west", "yard"])) for n in range(8)]
    pallets = []
    for n in range(280):
        core = rng.gauss(-5, 5)
        pallets.append(
            {
                "pallet": f"P{n:03}",
                "supplier": rng.choice(suppliers)[0],
                "sealed": rng.random() < 0.93,
                "waited": rng.randint(5, 60),
                "probes_f": [round(rng.gauss(core, 1), 1) for _ in range(rng.randint(0, 4))],
                "cases": rng.randint(20, 96),
            }
        )
    pallets[0] |= {"sealed": True, "waited": 12, "probes_f": [-5.5, -6.2, -4.9]}
    write_csv(folder / "suppliers.csv", "supplier bay", suppliers)
    write_jsonl(folder / "pallets.jsonl", pallets)
