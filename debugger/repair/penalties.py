"""Penalties for what an edit changes besides the failure, in the unit of `Edit.size`.

A real fix changes little else, whereas an edit that merely satisfies the test changes more.
"""

import math
from collections.abc import Iterable, Sequence

from ...analyzer.search.influence import FAR, Norm
from ...rewriter.edits.edit import Edit
from .goal import RepairGoal
from .outcome import Outcome, SampledOutput

LOST = 8.0  # for dropping records
CHANGED = 3.5  # for changing outputs that passed
VANISHED = 2.0  # if the failing records give no output at all
DISABLED = 2.5  # for a condition that no longer decides anything
FLATTENED = 4.0  # for outputs that were all different, and are now all alike
OUTLYING = 2.5  # for new values that are all far from the passing ones
UNFIXED = 2.5  # for small sets that still fail, and for passing ones that now do
SIDE_EFFECT = 4.5  # for changing the results of other records, to fix a crash
REVIVED = 1.2  # a discount for a condition that decided nothing, and now does
MIRRORED = 0.9  # a discount for operands that turn the sign of what failed, and no more
DISGUISED = 6.0  # for the same outputs as text, as when None becomes "None"
NEGATED = 2.0  # for turning the sign of what passed
FEWEST = 3  # values, to tell what is usual
REMNANT = 0.25  # of the failures


def changed(before: Outcome, after: Outcome) -> int:
    """Returns how many of the passing outputs are gone or different."""
    return (before.passing - after.passing).total()


def is_nearly_right(before: Outcome, after: Outcome) -> bool:
    """Returns whether most expected rows now match. The rest may differ only by rounding."""
    return bool(after.rows) and after.wrong <= REMNANT * before.wrong and not changed(before, after)


def is_sweeping(before: Outcome, after: Outcome) -> bool:
    """Returns whether the edit changes most outputs to fix a few."""
    is_few = before.wrong and before.passing.total() > 2 * before.failing
    return bool(is_few) and 2 * changed(before, after) > before.passing.total()


def of_disguise(edit: Edit, before: Outcome, after: Outcome) -> float:
    is_same = after.fingerprint == before.fingerprint and not before.crashes
    return DISGUISED * (is_same and edit.after.startswith("str("))


def on_failing_sets(
    goal: RepairGoal, after: Sequence[Outcome], passing: Sequence[Outcome]
) -> float:
    vanished = sum(not outcome.judged for outcome in after) / len(after)
    new, usual = _samples(after), [seen for seen in _samples(passing) if not seen.fails]
    mild = goal.finding.kind == "crash" or goal.blame == "data"
    unfixed = _share(sum(outcome.wrong > 0 for outcome in after), len(after))
    trust = _trust(goal)
    penalty = max(trust, 0.6) * VANISHED * vanished / (1 + mild) + trust * _outlying(new, usual)
    return penalty + UNFIXED * unfixed / (1 if goal.fair else 2)


def on_small_sets(goal: RepairGoal, before: Sequence[Outcome], after: Sequence[Outcome]) -> float:
    """Takes failing and passing sets together, as a total can hide what happens to a record."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if not old.wrong]
    broken = _share(sum(new.wrong > 0 for _, new in pairs), len(pairs))
    had, has = ({seen.value for each in side for seen in each.sample} for side in (before, after))
    penalty = UNFIXED * 1.5 * broken + FLATTENED / 2 * (has == {(0,)} != had)
    if goal.finding.kind == "crash":  # which says nothing against the records that got through
        return penalty + SIDE_EFFECT * _share(sum(changed(*pair) > 0 for pair in pairs), len(pairs))
    # Where the run is no guide, what the edited code gives for the passing sets is. The failing
    # sets were picked for their extreme values, so they may well lie at its edge.
    fixed = [new for old, new in zip(before, after, strict=True) if old.wrong]
    penalty += NEGATED * (bool(pairs) and all(_is_negated(*pair) for pair in pairs))
    failed = _samples(old for old in before if old.wrong)
    penalty += FLATTENED / 2 * (_kinds(failed) >= FEWEST and _kinds(_samples(fixed)) == 1)
    usual = _samples(new for _, new in pairs)
    return penalty + (1 - _trust(goal)) * _outlying(_samples(fixed), usual, edge=FAR)


def _kinds(outputs: list[SampledOutput]) -> int:
    """Counts distinct values. A pair that begins with a float is a total and count, not keyed."""
    return len({seen.row if float in map(type, seen.row[:1]) else seen.value for seen in outputs})


def _is_negated(before: Outcome, after: Outcome) -> bool:
    def has_negative(outcome: Outcome) -> bool:
        cells = (cell for seen in outcome.sample for cell in seen.row)
        return any(not isinstance(cell, str) and cell < 0 for cell in cells)

    return has_negative(after) and not has_negative(before)


def _samples(outcomes: Iterable[Outcome]) -> list[SampledOutput]:
    return [seen for outcome in outcomes for seen in outcome.sample]


def of_filter(before: Outcome, after: Outcome) -> float:
    """Penalises a filter that drops lines which also feed passing outputs."""
    return CHANGED / 2 * _share(changed(before, after), before.passing.total())


def on_many(goal: RepairGoal, before: Outcome, after: Outcome) -> float:
    trust = _trust(goal)
    penalty = LOST * trust * max(after.lost_since(before), 0) / (before.merged or 1)
    is_certain = goal.blame == "data" or not all(c.general for c in goal.oracles.checks)
    weight = CHANGED * (trust + 2 * is_certain)
    # An output that lacked a record because it crashed has to change.
    regained = max(before.crashes.total() - after.crashes.total(), 0)
    penalty += weight * _share(max(changed(before, after) - regained, 0), before.passing.total())
    keys = {_key(seen) for seen in before.sample if not seen.fails}
    if keys and len(after.sample) == after.judged:
        penalty += LOST / 2 * trust * len(keys - set(map(_key, after.sample))) / len(keys)
    is_one_key = after.judged == 1 and after.sample[0].key is not None
    if before.judged >= FEWEST or (is_one_key and (after.merged or 0) > 10 * FEWEST):
        penalty += FLATTENED / 2 * (after.judged == 1)
    if before.judged >= FEWEST:
        if had := _variety(before):
            penalty += FLATTENED * max(0.0, 1 - _variety(after) / had) ** 2
        penalty += min(FLATTENED * max(0.0, 1 - after.judged / before.judged), 1.0)
    new = [seen for seen in after.sample if seen.digest not in before.passing]
    return penalty + trust * _outlying(new, [seen for seen in before.sample if not seen.fails]) / 2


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


def _key(seen: SampledOutput) -> str | None:
    return seen.key and seen.key.strip("'").removesuffix(".0")  # 4.0 and '4' are the key 4


def _trust(goal: RepairGoal) -> float:
    """Returns how far the run's passing outputs can be trusted, from 0.25 to 1.

    They may be wrong too if many others fail, or if the job has a hazard.
    """
    judgement = goal.inquiry.judgement
    failing = len(judgement.failing) / max(judgement.judged, 1)
    return 0.25 + 0.75 * (goal.finding.kind != "hazard") * (1 - failing) ** 2


def _share(part: int, whole: int) -> float:
    """Returns a share that starts at 0.3, since changing anything at all matters most."""
    return (0.3 + 0.7 * part / whole) if part else 0.0


def _variety(outcome: Outcome) -> float:
    values = {seen.value for seen in outcome.sample}
    return (len(values) - 1) / max(len(outcome.sample) - 1, 1) if values else 0.0


def _outlying(
    new: Sequence[SampledOutput], usual: Sequence[SampledOutput], edge: float = 1
) -> float:
    if not new or len(usual) < FEWEST:
        return 0.0
    norm, some = Norm(seen.value for seen in usual[:100]), new[:: len(new) // 20 + 1]
    scores = [min(max(norm.oddity(seen.value).score - edge, 0) / (FAR - 1), 1) for seen in some]
    least = min(map(_magnitude, usual))
    scores = [
        max(s, 0 < _magnitude(seen) < least / 20) for s, seen in zip(scores, some, strict=True)
    ]
    return OUTLYING * sum(scores) / len(scores)


def _magnitude(seen: SampledOutput) -> float:
    """Returns its largest number. A tiny one is odd, though within a spread of the others."""
    return max((abs(cell) for cell in seen.value if not isinstance(cell, str)), default=0)
