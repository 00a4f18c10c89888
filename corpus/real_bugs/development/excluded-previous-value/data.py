from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    shops = [(f"S{n:02}", ["books", "shoes", "toys", "paint"][n % 4]) for n in range(40)]
    returns = []
    for shop, _ in shops:
        turnover = rng.randint(200, 900)
        for month in range(1, 10):
            turnover = round(turnover * rng.uniform(0.92, 1.12))
            queried = rng.random() < 0.025
            returns.append((shop, month, turnover * (100 if queried else 1), queried))
    write_csv(folder / "shops.csv", "shop trade", shops)
    write_csv(folder / "returns.csv", "shop month turnover queried", returns)
