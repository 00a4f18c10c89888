"""Fits the ranking to the findings that the `accuracy` and `real_bugs` benchmarks last kept.

It rewrites analyzer/weights.py. The threshold is calibrated on groups that a fit has not seen.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from bigdebug.analyzer import weights as shipped
from bigdebug.analyzer.findings import Operation
from bigdebug.analyzer.ranking import FEATURES, OF_EDITS, confidence, probabilities

from .examples import Example, kept
from .harness import table

PENALTY = 0.002  # on the square of each weight, against a mean log loss
FOLDS = 5
PRECISION = 0.9  # of the first operations that are shown as certain


def fit(examples: Sequence[Example]) -> tuple[dict[str, float], float]:
    """Returns the weights, which are never negative, and the score of "none of them"."""
    sizes = Counter(each.family for each in examples)
    problems = [(*_matrix(each), 1 / sizes[each.family] / len(sizes)) for each in examples]

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = (
            PENALTY * numbers[:-1] @ numbers[:-1],
            2 * PENALTY * np.append(numbers[:-1], 0),
        )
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


def outcome(example: Example, weights: dict[str, float], none: float) -> tuple[float, list[bool]]:
    """Returns the confidence in the first operation, and whether each is the cause, in order."""
    found = probabilities([each["features"] for each in example.operations], weights, none)
    operations = [
        Operation(**each | {"probability": probability})
        for each, probability in zip(example.operations, found, strict=True)
    ]
    order = sorted(range(len(found)), key=lambda at: -found[at])
    return confidence([operations[at] for at in order]), [example.hits[at] for at in order]


def threshold(outcomes: Sequence[tuple[float, bool, float]]) -> float:
    """Returns the least confidence from which on enough are right. Each outcome has a weight."""
    least, right, shown = 1.0, 0.0, 0.0
    for level, is_right, share in sorted(outcomes, key=lambda each: (-each[0], each[1])):
        right, shown = right + share * is_right, shown + share
        least = level if level and right >= PRECISION * shown else least
    return least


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
        unseen += [
            (e.family, *outcome(e, *fitted)) for e in examples if (e.family, e.group) in fold
        ]
    sizes = Counter(each.family for each in examples)
    least = threshold([(level, hits[0], 1 / sizes[family]) for family, level, hits in unseen])
    weights, none = fit(_both_ways(examples))
    listed = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    Path(shipped.__file__).write_text(
        '"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""\n\n'
        f"WEIGHTS = {{\n{listed}}}\nNONE = {none}\nTHRESHOLD = {least:.3f}\n"
    )
    rows = []
    for family, size in sizes.items():
        own = [(level, hits) for name, level, hits in unseen if name == family]
        certain = [hits[0] for level, hits in own if level >= least]
        counts = (sum(any(hits[:most]) for _, hits in own) for most in (1, 3))
        rows.append([family, str(size), *map(str, counts), f"{sum(certain)}/{len(certain)}"])
    columns = ["Family", "Findings", "First", "In the first three", "Right, of those certain"]
    click.echo(table("Each finding ranked by a fit that left its group out", columns, rows))


if __name__ == "__main__":
    main()
