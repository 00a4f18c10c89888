"""Finds the same output in the outcomes of different edits, and shows how it differs."""

import itertools
from collections.abc import Collection, Sequence

from .outcome import SHOWN, Outcome, SampledOutput

ABSENT = "no such output"
COLUMNS = 4  # that differ, shown of a long output


def counterpart(output: SampledOutput, own: Outcome, other: Outcome) -> SampledOutput | None:
    """Returns what one outcome's output is in another, where its key may have changed too."""
    if same := next((each for each in other.sample if each.digest == output.digest), None):
        return same
    known = {each.digest for each in own.sample}

    def likeness(each: SampledOutput) -> tuple[bool, int]:
        return each.key == output.key, sum(
            a == b for a, b in zip(each.row, output.row, strict=False)
        )

    new = (each for each in other.sample if each.digest not in known)
    if not (nearest := max(new, key=likeness, default=None)):
        return None
    has_key, equal = likeness(nearest)
    is_complete = all(len(each.sample) == each.judged for each in (own, other))
    return nearest if has_key or (is_complete and 2 * equal > len(output.row)) else None


def contrasted(outputs: Sequence[SampledOutput]) -> list[str]:
    """Returns their texts. A long output is shown by its key and the columns that differ."""
    rows = [each.columns for each in outputs]
    is_cut = any(len(each.text) >= SHOWN for each in outputs)
    if not is_cut or any(not each or each.keys() != rows[0].keys() for each in rows):
        return [each.text for each in outputs]
    differing = [name for name in rows[0] if len({each[name] for each in rows}) > 1]
    key = next((name for name in rows[0] if name not in differing), None)
    if not (differing and key):
        return [each.text for each in outputs]
    names = [name for name in rows[0] if name == key or name in differing[:COLUMNS]]
    more = ", ..." * (len(names) < len(rows[0]))
    cells = ([f"[{n}]={r[n]}" if n.isdigit() else f"{n}={r[n]}" for n in names] for r in rows)
    return [f"({', '.join(each)}{more})" for each in cells]


def disagreement(
    before: Outcome, afters: Sequence[Outcome], failing: Collection[str | None]
) -> tuple[str, list[str]] | None:
    """Returns an output on which the outcomes disagree, as it was and as each has it.

    A lone outcome is compared with what was. `failing` has the keys of outputs that every sample
    holds if they exist. Those come first.
    """
    is_complete = all(len(each.sample) == each.judged for each in (before, *afters))
    digests = [{each.digest for each in after.sample} for after in afters]
    agreed = set.intersection(*digests) if digests[1:] else {e.digest for e in before.sample}
    disputed = (
        (output, own)
        for own in afters
        for output in own.sample
        if output.digest not in agreed and (is_complete or output.key is not None)
    )
    ordered = sorted(disputed, key=lambda each: each[0].key not in failing)
    for output, own in itertools.islice(ordered, 20):
        versions = [counterpart(output, own, each) for each in (before, *afters)]
        if all(versions) or is_complete or output.key in failing:
            texts = iter(contrasted(list(filter(None, versions))))
            was, *values = (next(texts) if each else ABSENT for each in versions)
            if len(set(values if values[1:] else [was, *values])) > 1:
                return was, values
    return None
