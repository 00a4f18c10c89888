from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    lots = [
        (f"L{n:03}", rng.choice(["oak", "larch", "spruce", "ash"]), rng.randrange(1000, 4000, 100))
        for n in range(90)
    ]
    bids = []
    for lot, _, reserve in lots:
        count = rng.randint(1, 7)
        for minute, amount in zip(
            rng.sample(range(600), count),
            rng.sample(range(reserve - 300, reserve + 2500), count),
            strict=True,
        ):
            bids.append(
                (lot, f"B{rng.randrange(30):02}", minute, amount, str(rng.random() < 0.06).lower())
            )
    bids.sort(key=lambda bid: bid[2])
    write_csv(folder / "lots.csv", "lot species reserve", lots)
    write_csv(folder / "bids.csv", "lot bidder minute amount withdrawn", bids)
