"""Another number, index or truth value: `a / 60` for `a / 6`."""

import math
from collections.abc import Iterator

import libcst as cst

from ...syntax import parsed
from ..literals import KNOWN_UNITS, ROUND_UNITS, commonest, in_place_of, other_units
from ..nodes import called, number_in, symbol
from ..rule import Rewrite, Rewrites, RuleContext

FURTHEST_INDEX = 12


def other_number(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    number = number_in(node)
    if isinstance(node, cst.Name) and node.value in ("True", "False"):
        yield Rewrite("constant", 1.5, node, cst.Name(str(node.value == "False")))
    elif isinstance(number, int) and isinstance(context.parent, cst.Subscript | cst.Slice):
        for other in {number - 1, number + 1, -number, *range(-2, FURTHEST_INDEX + 1)}:
            distance = abs(other - number)
            size = 1.5 if distance == 1 else min(2 + distance / 4, 4.5)
            turns = other > 0 if symbol(node) else other < 0  # to the other end
            # From the first item to the last is no step of one, and in a pair it reads one twice.
            size += turns * (1.2 if distance == 1 else 0.2)
            yield Rewrite("index", size, node, parsed(str(other)))
    elif number is not None and abs(number) < 1e100:
        for size, value in _others(number, context):
            yield Rewrite("constant", size, node, parsed(repr(value)))


def _others(number: float, context: RuleContext) -> Iterator[tuple[float, float]]:
    parent = context.parent
    sign = symbol(parent).removesuffix("=")
    is_factor = sign in ("*", "/", "//", "%")
    is_bound = not isinstance(parent, cst.BinaryOperation)
    others: list[tuple[float, object]] = [(1.6, number + 1), (1.6, number - 1)]
    others += [(2.5, value) for value in (-number, number * 10, number / 10)]
    others += [(2.8 if is_bound else 3.8, value) for value in context.suggested]
    others += [(3, value) for value in (0, 1, *commonest(context.module)[0])]
    others += [(3.2 if is_factor else 4.2, unit) for unit in ROUND_UNITS]
    others += [(3.8, number + step) for step in (2, -2)]
    if number in KNOWN_UNITS:  # one conversion of two may be missing
        others += [(2.4, number * unit) for unit in context.units if unit != number]
    others += [(1.2, unit) for unit in other_units(number)]
    for factor in (2, 60, 100, 1000):
        others += [(4, number * factor), (4, number / factor)]
    near = (number + 1, number - 1, number * 2, number / 2, number * 10, number / 10)
    others += [(1.3, unit) for unit in KNOWN_UNITS if any(math.isclose(unit, n) for n in near)]
    is_count = number == 1 and not is_factor and not isinstance(parent, cst.Comparison | cst.Call)
    is_zero = number == 0 and _starts_fold(context)
    for size, other in others:
        size += is_count and other != 0  # the 1 that counts a record is seldom wrong
        size += 0.6 * (number in KNOWN_UNITS) + 2 * is_zero
        if type(other) not in (int, float) or not isinstance(other, int | float):
            continue
        if abs(other) < (10 if sign in ("**", "<<") else math.inf):
            yield size, in_place_of(number, other)


def _starts_fold(context: RuleContext) -> bool:
    parts = cst.Tuple | cst.Element | cst.Arg
    user = next(e for e in context.syntax.ancestors(context.node) if not isinstance(e, parts))
    return called(user).startswith(("fold", "aggregate"))
