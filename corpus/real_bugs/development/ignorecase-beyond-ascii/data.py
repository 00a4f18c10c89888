from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_lines


def write(folder: Path, rng: Random) -> None:
    dotless = "\N{LATIN SMALL LETTER DOTLESS I}"
    sites = [
        "Pine Hollow",
        "Lac Bleu",
        "Río Verde",
        "Möwen Strand",
        "Loch End",
        "Dune 7",
        "Côte Sud",
        "Elk Ridge",
    ]
    sites += [f"Sar{dotless} Koy", f"K{dotless}y{dotless} Kamp"]
    states = ["paid"] * 6 + ["cancelled"]
    bookings = [
        f"{n}\t{rng.choice(sites)}\t{rng.randint(1, 30)}\t{rng.choice(states)}" for n in range(300)
    ]
    write_lines(folder / "bookings.tsv", bookings)
