"""Fits the ranking to the findings that the `accuracy` and `real_bugs` benchmarks last kept.

It rewrites analyzer/weights.py. The threshold is calibrated on groups that a fit has not seen.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import logsumexp, softmax

from bigdebug.analyzer import weights as shipped
from bigdebug.analyzer.findings import Operation
from bigdebug.analyzer.ranking import FEATURES, OF_EDITS, confidence, probabilities

from .examples import Example, kept
from .harness import table

PENALTY = 0.002  # on the square of each weight's distance from its prior, against a mean log loss
# Each of these singles out a place, and few findings have it, so the examples say little of it.
PRIORS = dict.fromkeys(("hazard", "dropped", "odd_input", "unread"), 5.0)
FOLDS = 5
PRECISION = 0.8  # at the threshold: a wrong underline is taken to cost four right ones


def fit(examples: Sequence[Example]) -> tuple[dict[str, float], float]:
    """Returns the weights, which are never negative, and the score of "none of them"."""
    sizes = Counter(each.family for each in examples)
    problems = [(*_matrix(each), 1 / sizes[each.family] / len(sizes)) for each in examples]

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        gaps = numbers[:-1] - [PRIORS.get(name, 0) for name in FEATURES]
        total, slope = PENALTY * gaps @ gaps, 2 * PENALTY * np.append(gaps, 0)
        for features, hits, share in problems:
            scores = features @ numbers
            total += share * (logsumexp(scores) - logsumexp(scores[hits]))
            slope += share * (softmax(scores) @ features - softmax(scores[hits]) @ features[hits])
        return total, slope

    bounds = [(0, None)] * len(FEATURES) + [(None, None)]
    *found, none = minimize(loss, np.ones(len(bounds)), jac=True, bounds=bounds).x.round(2).tolist()
    return dict(zip(FEATURES, found, strict=True)), none


def _matrix(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The last row and the last column are those of "none of them"."""
    rows = [[e["features"].get(name, 0) for name in FEATURES] + [0] for e in example.operations]
    none = [0] * len(FEATURES) + [1]
    return np.array([*rows, none], float), np.array([*example.hits, not any(example.hits)])


class Outcome(NamedTuple):
    confidence: float  # in the first operation's line
    is_right: bool  # the cause is on that line
    hits: list[bool]  # whether each operation is the cause, in order


def outcome(example: Example, weights: dict[str, float], none: float) -> Outcome:
    found = probabilities([each["features"] for each in example.operations], weights, none)
    operations = [
        Operation(**each | {"probability": probability})
        for each, probability in zip(example.operations, found, strict=True)
    ]
    order = sorted(range(len(found)), key=lambda at: -found[at])
    ranked, hits = [operations[at] for at in order], [example.hits[at] for at in order]
    lines = {(each.file, each.line) for each in itertools.compress(ranked, hits)}
    return Outcome(confidence(ranked), (ranked[0].file, ranked[0].line) in lines, hits)


def threshold(outcomes: Sequence[tuple[float, bool]]) -> float:
    """Returns the least confidence at which enough are right.

    The chance of being right is an isotonic regression, so the many sure answers above a level do
    not make up for the wrong ones at it.
    """
    levels, right = zip(*sorted(outcomes, key=lambda e: (e[0], not e[1])), strict=True)
    chances = isotonic_regression(np.array(right, float)).x
    pairs = zip(levels, chances, strict=True)
    return next((level for level, chance in pairs if level and chance >= PRECISION), 1.0)


def before_edits(example: Example) -> Example:
    """Returns it as it was ranked before any edit had been tried, as under `--no-mutation`."""
    earlier = [
        (each | {"features": own}, hit)
        for each, hit in zip(example.operations, example.hits, strict=True)
        if (own := {n: value for n, value in each["features"].items() if n not in OF_EDITS})
    ]
    return replace(example, operations=[e for e, _ in earlier], hits=[hit for _, hit in earlier])


def _both_ways(examples: Sequence[Example]) -> list[Example]:
    return [*examples, *(each for each in map(before_edits, examples) if each.operations)]


@click.command(help=__doc__)
def main() -> None:
    examples = list(kept())
    groups = sorted({(each.family, each.group) for each in examples})
    if len(groups) < FOLDS:
        raise click.ClickException("Run `python -m benchmarks accuracy real_bugs` first.")
    unseen = []
    for fold in (groups[start::FOLDS] for start in range(FOLDS)):
        fitted = fit(_both_ways([e for e in examples if (e.family, e.group) not in fold]))
        unseen += [(e.family, outcome(e, *fitted)) for e in examples if (e.family, e.group) in fold]
    sizes = Counter(each.family for each in examples)
    # Injected faults are easier than real bugs, and must not make up for them.
    least = max(
        threshold([(e.confidence, e.is_right) for name, e in unseen if name == family])
        for family in sizes
    )
    weights, none = fit(_both_ways(examples))
    listed = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    Path(shipped.__file__).write_text(
        '"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""\n\n'
        f"WEIGHTS = {{\n{listed}}}\nNONE = {none}\nTHRESHOLD = {least:.3f}\n"
    )
    rows = []
    for family, size in sizes.items():
        own = [each for name, each in unseen if name == family]
        certain = [each.is_right for each in own if each.confidence >= least]
        counts = (sum(any(each.hits[:most]) for each in own) for most in (1, 3))
        rows.append([family, str(size), *map(str, counts), f"{sum(certain)}/{len(certain)}"])
    columns = ["Family", "Findings", "First", "In the first three", "Right, of those certain"]
    click.echo(table("Each finding ranked by a fit that left its group out", columns, rows))


if __name__ == "__main__":
    main()
