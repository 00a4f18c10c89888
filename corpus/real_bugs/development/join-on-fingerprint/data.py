from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    starts = (
        "Ash Birch Cold Deer East Fox Glen Hart Ivy Kings Long Marsh North Oak Pond Rook".split()
    )
    ends = "bank brook combe dale field ford gate hill holme lea mead moor side view wood".split()
    names = rng.sample([start + end for start in starts for end in ends], 230)
    wordings = [f"{name} {rng.choice(['Rd', 'St', 'Road', 'Lane', 'Close'])}" for name in names] + [
        "No through road"
    ] * 5
    rng.shuffle(wordings)
    signs = [
        (n, f"district-{rng.randrange(12):02}", wording, rng.random() < 0.95)
        for n, wording in enumerate(wordings)
    ]
    write_csv(folder / "signs.csv", "sign district wording standing", signs)
