from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    names = "Aurora Bolero Cosmo Dakota Elan Fiesta Gusto Helios Indigo Juno Kobold Lumen".split()
    names += rng.sample(names, 2)
    crops = ["leek", "pea", "kale", "onion", "radish", "beet", "chard"]
    varieties = [
        (n, crops[n % 6] if n < 12 else crops[6], name, rng.choice([25, 100, 250]))
        for n, name in enumerate(names)
    ]
    codes = [f"R{number}" for number in rng.sample(range(1000, 9999), len(names))]
    buyers = [(f"B{n:02}", rng.choice(["NL", "DE", "PL", "ES", "KE"])) for n in range(20)]
    lines = []
    for n in range(220):
        variety = rng.randrange(len(names))
        lines.append(
            (
                n,
                rng.choice(buyers)[0],
                variety,
                codes[variety],
                rng.randint(1, 60),
                rng.random() < 0.06,
            )
        )
    write_csv(folder / "varieties.csv", "id crop variety grams", varieties)
    write_csv(folder / "register.csv", "code denomination", zip(codes, names, strict=True))
    write_csv(folder / "buyers.csv", "buyer country", buyers)
    write_csv(folder / "lines.csv", "line buyer variety_id register_code packets cancelled", lines)
