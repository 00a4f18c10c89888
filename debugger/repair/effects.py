"""What an edit does besides passing, as far as outcomes with and without it show."""

import math
from collections.abc import Iterable, Iterator, Sequence

from ...analyzer.search.influence import FAR, Norm
from .belief import Objection
from .outcome import Outcome, SampledOutput

FEWEST = 3  # values, to tell what is usual
REMNANT = 0.25  # of the failures


def changed(before: Outcome, after: Outcome) -> int:
    """Returns how many of the passing outputs are gone or different."""
    return (before.passing - after.passing).total()


def keeps_passing(before: Outcome, after: Outcome) -> bool:
    """An output that lacked a record because it crashed has to change."""
    return changed(before, after) <= max(before.crashes.total() - after.crashes.total(), 0)


def is_nearly_right(before: Outcome, after: Outcome) -> bool:
    """Returns whether most expected rows now match. The rest may differ only by rounding."""
    return bool(after.rows) and after.wrong <= REMNANT * before.wrong and not changed(before, after)


def is_mirrored(before: Outcome, after: Outcome) -> bool:
    """Returns whether each output is what it was, with the other sign."""
    was = {seen.key: seen.value for seen in before.sample}
    pairs = [(was[seen.key], seen.value) for seen in after.sample if seen.key in was]
    return bool(pairs) and all(
        len(old) == len(new) == 1
        and not (isinstance(old[0], str) or isinstance(new[0], str))
        and math.isclose(old[0], -new[0], rel_tol=0.1)  # it may be rounded
        for old, new in pairs
    )


def removes_rows(before: Outcome, after: Outcome, is_labelled: bool) -> bool:
    """Returns whether records are lost, or outputs are gone in place of being corrected.

    A test may be about a key, so that a failing one has to go. A label picks its row by the key.
    """
    if after.lost_since(before) > 0:
        return True
    if before.crashes and not after.crashes and after.behaviour[:2] == before.behaviour[:2]:
        return True  # the records that crashed are dropped
    had = {_key(seen) for seen in before.sample if seen.fails == is_labelled}
    is_known = is_labelled or len(after.sample) == after.judged
    return is_known and bool(had - {None} - set(map(_key, after.sample)))


def on_small_sets(before: Sequence[Outcome], after: Sequence[Outcome]) -> Iterator[Objection]:
    """Takes failing and passing sets together, as a total can hide what happens to a record."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if not old.wrong]
    failed = [old for old in before if old.wrong]
    fixed = [new for old, new in zip(before, after, strict=True) if old.wrong]
    if any(new.wrong for _, new in pairs):
        yield Objection.BREAKS_RECORDS
    if pairs and all(_has_negative(new) and not _has_negative(old) for old, new in pairs):
        yield Objection.OUTLYING
    had, has = ({seen.value for seen in _samples(side)} for side in (before, after))
    if has == {(0,)} != had or (_kinds(failed) >= FEWEST and _kinds(fixed) == 1):
        yield Objection.FLATTENS
    # The failing sets were picked for their extreme values, so they may well lie at the edge.
    if _is_outlying(_samples(fixed), _samples(new for _, new in pairs), edge=FAR):
        yield Objection.OUTLYING


def on_many(before: Outcome, after: Outcome) -> Iterator[Objection]:
    if before.judged >= FEWEST and (after.judged == 1 or 4 * _variety(after) < _variety(before)):
        yield Objection.FLATTENS
    new = [seen for seen in after.sample if seen.digest not in before.passing]
    if _is_outlying(new, [seen for seen in before.sample if not seen.fails]):
        yield Objection.OUTLYING


def _samples(outcomes: Iterable[Outcome]) -> list[SampledOutput]:
    return [seen for outcome in outcomes for seen in outcome.sample]


def _kinds(outcomes: Iterable[Outcome]) -> int:
    """Counts distinct values. A pair that begins with a float is a total and count, not keyed."""
    outputs = _samples(outcomes)
    return len({seen.row if float in map(type, seen.row[:1]) else seen.value for seen in outputs})


def _has_negative(outcome: Outcome) -> bool:
    cells = (cell for seen in outcome.sample for cell in seen.row)
    return any(not isinstance(cell, str) and cell < 0 for cell in cells)


def _key(seen: SampledOutput) -> str | None:
    return seen.key and seen.key.strip("'").removesuffix(".0")  # 4.0 and '4' are the key 4


def _variety(outcome: Outcome) -> float:
    values = {seen.value for seen in outcome.sample}
    return (len(values) - 1) / max(len(outcome.sample) - 1, 1) if values else 0.0


def _is_outlying(
    new: Sequence[SampledOutput], usual: Sequence[SampledOutput], edge: float = 1
) -> bool:
    """Returns whether most of the new values are far from the usual ones."""
    if not new or len(usual) < FEWEST:
        return False
    norm, some = Norm(seen.value for seen in usual[:100]), new[:: len(new) // 20 + 1]
    least = min(map(_magnitude, usual))
    far = (
        norm.oddity(seen.value).score > edge + (FAR - 1) / 2 or 0 < _magnitude(seen) < least / 20
        for seen in some
    )
    return 2 * sum(far) > len(some)


def _magnitude(seen: SampledOutput) -> float:
    """Returns its largest number. A tiny one is odd, though within a spread of the others."""
    return max((abs(cell) for cell in seen.value if not isinstance(cell, str)), default=0)
