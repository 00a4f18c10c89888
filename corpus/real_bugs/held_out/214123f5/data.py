from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    titles = [
        f"{size} {tool}"
        for size in ("SMALL", "LARGE")
        for tool in ("DRILL", "SANDER", "LADDER", "MIXER", "SAW", "PUMP")
    ]
    tools = [(f"EQP:{n + 100}", title) for n, title in enumerate(titles)]
    hires = [
        (rng.choice(tools)[0], rng.randint(1, 14), rng.choice(["DONE", "DONE", "OUT", "VOID"]))
        for _ in range(180)
    ]
    write_csv(folder / "tools.csv", "REF DESCR", tools)
    write_csv(folder / "hires.csv", "TOOL_REF NDAYS STATE", hires)
