"""What an edit does besides passing, as far as outcomes with and without it show."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from ...analyzer.search.influence import Norm
from .belief import Objection
from .outcome import Outcome, SampledOutput

FEWEST = 3  # values, to tell whether they vary
REMNANT = 0.25  # of the failures


def changed(before: Outcome, after: Outcome) -> int:
    """Returns how many of the passing outputs are gone or different."""
    return before.passing.lacking_in(after.passing)


def keeps_records(passing: Sequence[tuple[Outcome, Outcome]], is_crash: bool) -> bool | None:
    """Returns whether sets that pass give what they gave, or None if they gave nothing.

    What ends a crash has no cause to give them more outputs either.
    """
    if any(changed(old, new) or (is_crash and changed(new, old)) for old, new in passing):
        return False
    return any(old.judged for old, _ in passing) or None


def keeps_passing(before: Outcome, after: Outcome) -> bool:
    """An output that lacked a record because it crashed has to change."""
    return changed(before, after) <= max(before.crashes.total() - after.crashes.total(), 0)


def is_nearly_right(before: Outcome, after: Outcome) -> bool:
    """Returns whether most expected rows now match. The rest may differ only by rounding."""
    return bool(after.rows) and after.wrong <= REMNANT * before.wrong and not changed(before, after)


def removes_rows(before: Outcome, after: Outcome, is_labelled: bool, keeps_keys: bool) -> bool:
    """Returns whether records are lost, or outputs are gone in place of being corrected.

    A test may be about a key, so that a failing one has to go, unless the edit `keeps_keys`.
    """
    if after.lost_since(before) > 0:
        return True
    if before.crashes and not after.crashes and after.behaviour[:2] == before.behaviour[:2]:
        return True  # the records that crashed are dropped
    if after.judged < before.judged and not changed(after, before):
        return True  # no output is new, so the failing ones were neither corrected nor merged
    had = {_key(e) for e in before.sample if (keeps_keys if e.fails else not is_labelled)}
    is_known = is_labelled or len(after.sample) == after.judged
    return is_known and bool(had - {None} - set(map(_key, after.sample)))


def replaces_rows(before: Outcome, after: Outcome) -> bool:
    """Returns whether every output failed, and those that take their place are of other records."""
    if before.passing or not after.passing:
        return False
    had, has = ({_key(seen) for seen in each.sample} for each in (before, after))
    return before.merged == before.judged if None in had else had.isdisjoint(has)


def erases(before: Outcome, after: Outcome) -> bool:
    """Returns whether no more outputs have more nulls, as when a join no longer matches."""
    return after.judged <= before.judged and after.nulls > before.nulls


def makes_flags(before: Outcome, after: Outcome) -> bool:
    """Returns whether truth values appear in outputs that had none."""
    had, has = (
        any(cell in ("true", "false") for seen in each.sample for cell in seen.row)
        for each in (before, after)
    )
    return has and not had and bool(before.sample)


def reshapes(before: Outcome, after: Outcome) -> bool:
    """Returns whether some column gets values of another type, or its first negative numbers."""

    def shapes(outcome: Outcome) -> set[tuple[int, type, bool]]:
        cells = (each for seen in outcome.sample for each in enumerate(seen.row) if each[1] != "")
        return {(at, type(cell), not isinstance(cell, str) and cell < 0) for at, cell in cells}

    had = shapes(before)
    had |= {(at, kind, False) for at, kind, _ in had}
    columns = {at for at, _, _ in had}
    return any(at in columns for at, _, _ in shapes(after) - had)


def on_small_sets(before: Sequence[Outcome], after: Sequence[Outcome]) -> Iterator[Objection]:
    """Takes failing and passing sets together, as a total can hide what happens to a record."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if not old.wrong]
    failed = [old for old in before if old.wrong]
    fixed = [new for old, new in zip(before, after, strict=True) if old.wrong]
    if any(new.wrong for _, new in pairs):
        yield Objection.BREAKS_RECORDS
    had, has = ({seen.value for seen in _samples(side)} for side in (before, after))
    # A pair that begins with a float is a total and a count, and has no key.
    is_keyed = not all(float in map(type, seen.row[:1]) for seen in _samples([*failed, *fixed]))
    was, now = (
        {e.value if is_keyed else e.row for e in _samples(side)} for side in (failed, fixed)
    )
    is_levelled = min(len(was), len(_samples(fixed))) >= FEWEST and len(now) == 1
    if is_levelled or (had and has == {(0,)} != had):
        yield Objection.FLATTENS


def oddity(corrected: Iterable[Outcome], passing: Iterable[Outcome]) -> float:
    """Returns how unlike the numbers of passing outputs those of the corrected ones mostly are."""

    def numbers(outcomes: Iterable[Outcome]) -> list[tuple[float, ...]]:
        return [
            tuple(e for e in seen.value if not isinstance(e, str)) for seen in _samples(outcomes)
        ]

    norm = Norm(numbers(passing))
    return statistics.median([norm.oddity(each).score for each in numbers(corrected)] or [0.0])


def flattens(before: Outcome, after: Outcome, right_columns: Sequence[int]) -> bool:
    """Returns whether outputs that varied are alike, as a whole or in a column that was right."""
    for at in right_columns if len(after.sample) >= FEWEST else ():
        had, has = ({seen.column(at) for seen in each.sample} for each in (before, after))
        if len(has) == 1 < len(had):
            return True
    is_few = before.failing < FEWEST and before.passing.vary
    if is_few and not changed(before, after):  # the others were alike already
        return False
    return before.judged >= FEWEST and (after.judged == 1 or 4 * _variety(after) < _variety(before))


def _samples(outcomes: Iterable[Outcome]) -> list[SampledOutput]:
    return [seen for outcome in outcomes for seen in outcome.sample]


def _key(seen: SampledOutput) -> str | None:
    return seen.key and seen.key.strip("'").removesuffix(".0")  # 4.0 and '4' are the key 4


def _variety(outcome: Outcome) -> float:
    values = {seen.value for seen in outcome.sample}
    return (len(values) - 1) / max(len(outcome.sample) - 1, 1) if values else 0.0
