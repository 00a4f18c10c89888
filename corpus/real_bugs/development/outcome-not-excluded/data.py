from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    callouts, findings, parts = [], [], []
    for n in range(320):
        callout = f"C{n:04}"
        channel = rng.choice(["app", "app", "police", "dealer"])
        outcome = rng.choices(["driven on", "towed", "written off"], [14, 5, 1])[0]
        codes = rng.sample(["EL1", "EL2", "EL7", "TY1", "EN3", "BR2"], rng.randint(1, 3))
        fitted = rng.random() < 0.3
        if n == 7:
            channel, outcome, codes, fitted = "app", "written off", ["EL7", "EN3"], False
        callouts.append(
            (callout, f"P{rng.randrange(12):02}", channel, outcome, rng.randint(15, 140))
        )
        findings += [(callout, position, code) for position, code in enumerate(codes, 1)]
        if fitted:
            parts.append((callout, rng.choice(["battery", "fuse", "belt"])))
    patrols = [(f"P{n:02}", rng.choice(["coast", "city", "hills"])) for n in range(12)]
    write_csv(folder / "callouts.csv", "callout patrol channel outcome minutes", callouts)
    write_csv(folder / "findings.csv", "callout position code", findings)
    write_csv(folder / "parts.csv", "callout part", parts)
    write_csv(folder / "patrols.csv", "patrol region", patrols)
