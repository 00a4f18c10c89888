"""Searches for conditions that stand out among the rows of a failing aggregate.

Rows are weighed by their number, and by how far their values lie above and below the usual. A
condition stands out if it holds much more of one such weight than it does in passing outputs.
Its score is the log-likelihood ratio of that difference, less the logarithm of the number of
conditions that it was chosen from. So a longer condition must earn each of its terms.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .attributes import Attributes, Term, rank

TERMS = 3  # of a condition, at most
BEAM = 5  # conditions of each length that are extended
FEWEST = 3  # sampled rows that meet a condition
ODDS = 3.0  # how many times more of the weight it holds in the failing output
LONE_ODDS = 10.0  # than of the rows, where there is no other output
SIGNIFICANT = math.log(100)  # the score that chance reaches about once in a hundred searches
CATEGORIES = 8  # an attribute with more values than that may have a range
CORRELATED = 0.3
FAILING = 0

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Contribution(NamedTuple):
    """A sampled row that went into an aggregate."""

    output: int  # FAILING, or the number of a passing output
    inputs: Mapping[int, Attributes]  # the record of each source that it was made from
    numbers: Mapping[str, float]  # that were merged, by their place in it
    stands_for: float = 1.0  # rows


class Condition(NamedTuple):
    source: int
    terms: tuple[Term, ...]

    def holds(self, attributes: Attributes) -> bool:
        return all(term.holds(attributes) for term in self.terms)

    def __str__(self) -> str:
        return " AND ".join(map(str, self.terms))


class _Attribute(NamedTuple):
    source: int
    name: str
    values: list[Any]  # by code
    codes: NDArray[np.intp]  # of each row; one past the last if the row has no record of the source
    ordered: int  # the first so many values are in order
    is_measure: bool


class _Found(NamedTuple):
    condition: Condition
    rows: Mask
    score: float
    cost: float
    floor: float  # the share that a condition on these attributes has in any output
    stands_out: bool


class Search:
    def __init__(self, rows: Sequence[Contribution]) -> None:
        self._outputs = np.array([row.output for row in rows])
        self._failing: Mask = self._outputs == FAILING
        self._is_alone = bool(self._failing.all())
        self._usual = self._failing if self._is_alone else ~self._failing
        self._counts = np.array([row.stands_for for row in rows])
        places = dict.fromkeys(place for row in rows for place in row.numbers)
        numbers = (np.array([row.numbers.get(at, math.nan) for row in rows]) for at in places)
        self._numbers = [each for each in numbers if _varies(each[self._failing])]
        names = dict.fromkeys(
            (at, n) for row in rows for at, own in row.inputs.items() for n in own
        )
        self._attributes = [self._attribute(rows, *each) for each in names]
        self._floors = [
            (self._variation(each, False), self._variation(each, True)) for each in self._attributes
        ]

    def standing_out(self) -> list[Condition]:
        """Returns the conditions that stand out, the best first. None is on a merged number."""
        found = [each for weights in self._weights() for each in self._beam(*weights)]
        best: dict[bytes, Condition] = {}
        for each in sorted(found, key=lambda each: -each.score):
            if each.stands_out and each.score >= SIGNIFICANT:
                best.setdefault(each.rows[self._failing].tobytes(), each.condition)
        return list(best.values())

    def holding(self, part: float) -> list[Condition]:
        """Returns equalities, first those that hold nearest that part of the rows or of a sum."""
        weights = [self._counts * np.nan_to_num(each) * self._failing for each in self._numbers]
        weights = [each for each in (self._counts * self._failing, *weights) if each.sum()]
        misses: list[tuple[float, Condition]] = []
        for each in self._attributes:
            miss = np.min([abs(_sums(each, w) / w.sum() - part) for w in weights], axis=0)
            for code in self._eligible(each, self._failing):
                condition = Condition(each.source, (Term(each.name, each.values[code]),))
                misses.append((miss[code], condition))
        return [condition for _, condition in sorted(misses, key=lambda each: each[0])]

    def _weights(self) -> Iterator[tuple[Floats, Floats]]:
        """Yields each row's part of a weight in the failing output, and in what is usual."""
        weights = [self._counts]
        for numbers in self._numbers:
            known = numbers[self._usual & ~np.isnan(numbers)]
            off = np.nan_to_num(numbers - (np.median(known) if len(known) else 0))
            weights += [self._counts * np.maximum(side, 0) for side in (off, -off)]
        for weight in weights:
            own, usual = weight * self._failing, weight * ~self._failing
            usual = usual if usual.any() else self._counts * self._usual
            if own.any():
                yield own / own.sum(), usual / usual.sum()

    def _beam(self, own: Floats, usual: Floats) -> Iterator[_Found]:
        beam = [_Found(Condition(-1, ()), np.ones(len(own), bool), -math.inf, 0, 0, False)]
        for _ in range(TERMS):
            longer = (each for parent in beam for each in self._longer(parent, own, usual))
            beam = sorted(longer, key=lambda each: -each.score)[:BEAM]
            yield from beam

    def _longer(self, parent: _Found, own: Floats, usual: Floats) -> Iterator[_Found]:
        source, terms = parent.condition
        odds = LONE_ODDS if self._is_alone else ODDS
        for each, floors in zip(self._attributes, self._floors, strict=True):
            if terms and (each.source != source or each.name in [term.name for term in terms]):
                continue
            for term, rows, choices in self._terms(each, parent.rows, own, usual):
                share, floor = own[rows].sum(), max(floors[term.is_range], parent.floor)
                elsewhere = max(usual[rows].sum(), floor)
                cost = parent.cost + math.log(choices * len(self._attributes))
                score = _likelihood(own, share, usual, elsewhere) - cost
                if score > parent.score and _exceeds(share, floor, ODDS):
                    condition = Condition(each.source, (*terms, term))
                    stands_out = _exceeds(share, elsewhere, odds)
                    yield _Found(condition, rows, score, cost, floor, stands_out)

    def _terms(
        self, each: _Attribute, within: Mask, own: Floats, usual: Floats
    ) -> Iterator[tuple[Term, Mask, int]]:
        """Yields the best equality and the best range, each with its rows and its alternatives."""
        gains = _sums(each, (own - 2 * usual) * within)
        if len(codes := self._eligible(each, within & self._failing)):
            code = codes[np.argmax(gains[codes])]
            yield (
                Term(each.name, each.values[code]),
                within & (each.codes == code),
                len(each.values),
            )
        if each.ordered > CATEGORIES and not each.is_measure:
            first, last = _best_run(gains[: each.ordered])
            rows = within & (each.codes >= first) & (each.codes <= last)
            if first < last and FEWEST <= (rows & self._failing).sum() < self._failing.sum():
                seen = each.codes[self._failing & (each.codes < each.ordered)]
                low = each.values[first] if first > seen.min() else None
                high = each.values[last] if last < seen.max() or low is None else None
                rows = within & (each.codes >= (0 if low is None else first))
                rows &= each.codes <= (each.ordered - 1 if high is None else last)
                yield Term(each.name, low, high, is_range=True), rows, each.ordered**2 // 2

    def _eligible(self, each: _Attribute, rows: Mask) -> NDArray[np.intp]:
        """Returns the codes that enough of those rows have. One that all have is the key."""
        counts = _sums(each, rows.astype(float))
        is_allowed = [not each.is_measure or value in (None, "") for value in each.values]
        return np.flatnonzero((counts >= FEWEST) & (counts < rows.sum()) & is_allowed)

    def _variation(self, each: _Attribute, is_range: bool) -> float:
        """Returns how much a term on it stands out in a typical passing output.

        That is much if it goes with the key, as a shop does with its town, or a time with its day.
        """
        found, usual = [], self._counts * ~self._failing
        outputs = set(self._outputs) - {FAILING}
        for output in outputs if each.ordered > CATEGORIES or not is_range else ():
            own = usual * (self._outputs == output)
            others = usual - own if len(outputs) > 1 else self._counts * self._failing
            own, others = own / own.sum(), others / others.sum()
            gains = _sums(each, own - others)
            first, last = _best_run(gains[: each.ordered]) if is_range else (np.argmax(gains),) * 2
            rows = (each.codes >= first) & (each.codes <= last)
            choices = each.ordered**2 // 2 if is_range else len(each.values)
            ratio = _likelihood(own, own[rows].sum(), others, others[rows].sum())
            is_real = ratio > math.log(choices) + 1
            found.append(gains[first : last + 1].sum() * is_real)
        return float(np.median(found)) if found else 0

    def _attribute(self, rows: Sequence[Contribution], source: int, name: str) -> _Attribute:
        cells = [row.inputs[source].get(name) if source in row.inputs else ... for row in rows]
        ranks = {value: rank(value) for value in dict.fromkeys(cells) if value is not ...}
        numeric, textual = ([v for v in ranks if type(ranks[v]) is t] for t in (float, str))
        ordered = sorted(numeric if len(numeric) > len(textual) else textual, key=ranks.__getitem__)
        codes = {value: code for code, value in enumerate(dict.fromkeys([*ordered, *ranks]))}
        numbers = np.array([r if type(r := ranks.get(c)) is float else math.nan for c in cells])
        is_measure = any(_is_merged(numbers, each, self._usual) for each in self._numbers)
        coded = np.array([codes.get(cell, len(codes)) for cell in cells])
        return _Attribute(source, name, list(codes), coded, len(ordered), is_measure)


def _sums(attribute: _Attribute, weights: Floats) -> Floats:
    return np.bincount(attribute.codes, weights, len(attribute.values) + 1)[:-1].astype(float)


def _best_run(gains: Floats) -> tuple[int, int]:
    """Returns the first and the last index of the shortest run with the greatest sum."""
    totals = np.concatenate([[0], np.cumsum(gains)])
    last = int(np.argmax(totals[1:] - np.minimum.accumulate(totals[:-1])))
    return last - int(np.argmin(totals[last::-1])), last


def _exceeds(share: float, other: float, odds: float) -> bool:
    return share > other and share * (1 - other) >= odds * other * (1 - share)


def _likelihood(own: Floats, share: float, usual: Floats, elsewhere: float) -> float:
    """Returns the log-likelihood ratio that a share of one weight exceeds that of the other.

    Unequal weights count as fewer rows, so that one huge value proves nothing.
    """
    shares = min(share, 1), min(elsewhere, 1)
    sizes = [1 / float(each @ each) for each in (own, usual)]
    if shares[0] <= shares[1]:
        return 0
    pooled = (shares[0] * sizes[0] + shares[1] * sizes[1]) / sum(sizes)
    return sum(
        size * p * math.log(p / q)
        for part, size in zip(shares, sizes, strict=True)
        for p, q in ((part, pooled), (1 - part, 1 - pooled))
        if p > 0 and q > 0
    )


def _varies(numbers: Floats) -> bool:
    return len(np.unique(numbers[~np.isnan(numbers)])) > 1


def _is_merged(numbers: Floats, merged: Floats, usual: Mask) -> bool:
    """Returns whether an attribute is the merged number, or rises or falls with it as a rule."""
    known = ~(np.isnan(numbers) | np.isnan(merged))
    if known.any() and np.allclose(numbers[known], merged[known]):
        return True
    columns = [each[known & usual] for each in (numbers, merged)]
    if not all(map(_varies, columns)):
        return False
    ranks = [np.searchsorted(np.sort(each), each).astype(float) for each in columns]
    correlation = abs(float(np.corrcoef(ranks[0], ranks[1])[0, 1]))
    return correlation > max(CORRELATED, 3 / math.sqrt(len(ranks[0])))


def sample(numbers: Sequence[Mapping[str, float]], size: int) -> dict[int, float]:
    """Chooses about `size` rows by index, each with how many it stands for.

    A row with an outlying number is likelier, so that a few which hold most of a sum are seen.
    """
    if len(numbers) <= size:
        return dict.fromkeys(range(len(numbers)), 1.0)
    outlying = np.zeros(len(numbers))
    for place in dict.fromkeys(at for row in numbers[:size] for at in row):
        column = np.array([row.get(place, math.nan) for row in numbers])
        off = np.nan_to_num(abs(column - np.nanmedian(column)))
        outlying += off / (off.sum() or 1)
    chances = outlying + (outlying.sum() or 1) / len(numbers)
    chances = np.minimum(size * chances / chances.sum(), 1)
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(numbers)) < chances)
    return {int(at): 1 / float(chances[at]) for at in chosen}
