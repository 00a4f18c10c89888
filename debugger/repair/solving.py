"""Works out the constant that would give the expected value, from the effect of another."""

import dataclasses
import math

from ...rewriter.edits.edit import Edit

DIGITS = 7  # the most that a person writes in a constant
NEAR = 0.01  # how far rounding may move a solution


def solved(probe: Edit, before: float, after: float) -> list[Edit]:
    """`before` and `after` are the output's errors, without the probe and with it."""
    try:
        old, new = float(probe.before), float(probe.after)
    except ValueError:
        return []
    if probe.kind != "constant" or before == after or len(probe.splices) > 1:
        return []
    share = before / (before - after)
    roots = [old + share * (new - old)]  # as for a factor or a term
    if old and new and (inverse := 1 / old + share * (1 / new - 1 / old)):
        roots.append(1 / inverse)  # as for a divisor
    numbers = [
        rounded
        for digits in range(1, DIGITS + 1)
        for root in roots
        if 0 < root < 1e15
        and math.isclose(rounded := float(f"{root:.{digits}g}"), root, rel_tol=NEAR)
    ]
    texts = dict.fromkeys(f"{number:.15g}" for number in numbers if number != old)
    splice = probe.splices[0]
    return [
        dataclasses.replace(probe, splices=(splice._replace(text=text),), after=text, kind="fitted")
        for text in texts
    ]
