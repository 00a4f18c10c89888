"""Edits for a near miss: a literal spelt as the data has it, or a join's keys cleaned."""

import ast
import contextlib
import functools
import json
from collections.abc import Iterator
from typing import Any

from .....analyzer.logical.expressions import Constant, Expression, FunctionCall, apply, conjuncts
from .....analyzer.logical.nodes import JoinOn
from .....analyzer.mismatches import Mismatch, mismatches
from .....rewriter.edits.edit import Change, Edit
from .....rewriter.relational.imports import Functions
from .....rewriter.relational.locating import Locator
from .....rewriter.relational.mutations import Mutation
from .....rewriter.relational.writing import write
from .....rewriter.source import Unrewritable

_CLEANERS: dict[Mismatch, str] = {"space": "trim", "case": "lower"}  # the innermost first


def respelt(locator: Locator, test: Expression, value: Any, literal: Any) -> Iterator[tuple[Edit]]:
    """Yields the test with the value in place of the string that it almost equals."""
    for old in test.operands:
        if isinstance(old, Constant) and isinstance(literal, str) and old.value == literal:
            mutation = Mutation("constant", 1, old, Constant(str(value)))
            if edit := write(locator, mutation, test, locator.site(test)):
                yield (edit,)


def cleaned_keys(locator: Locator, join: JoinOn, key: Any, other: Any) -> list[tuple[Edit, ...]]:
    """Returns edits that clean a join's one key on the left side, on the right, and on both."""
    found = set(mismatches(key, other))
    if not (isinstance(key, str) and found <= _CLEANERS.keys()):
        return []
    functions = [function for mismatch, function in _CLEANERS.items() if mismatch in found]
    match list((_in_columns if join.using else _in_condition)(locator, join, functions)):
        case [left, right] if module := locator.program.module(left.file):
            # Both are in one call, which a trial can change only once. They share an import.
            both = Change("conversion", 1, tuple(dict.fromkeys(left.splices + right.splices)))
            return [(left,), (right,), (both.at(module, left.site, False),)]
    return []


def _in_condition(locator: Locator, join: JoinOn, functions: list[str]) -> Iterator[Edit]:
    for test in conjuncts(join.condition) if join.condition else ():
        is_equality = isinstance(test, FunctionCall) and test.function in ("=", "<=>")
        if is_equality and not any(isinstance(each, Constant) for each in test.operands):
            for old in test.operands:
                new = functools.reduce(lambda inner, name: apply(name, inner), functions, old)
                if edit := write(locator, Mutation("conversion", 1, old, new), test):
                    yield edit


def _in_columns(locator: Locator, join: JoinOn, functions: list[str]) -> Iterator[Edit]:
    """A join that names its key has no expression to edit, so each side gets a `withColumn`."""
    place = locator.place(join.invocation) if join.invocation else None
    match place and place.node:
        case ast.Call(ast.Attribute(left, "join"), [right, *_]) if place:
            module, names, column = place.module, Functions(place.module), json.dumps(join.using[0])
            new = functools.reduce(lambda inner, f: f"{names.spelt(f)}({inner})", functions, column)
            step = f"withColumn({column}, {new})"
            for side in left, right:
                with contextlib.suppress(Unrewritable):
                    splices = *names.imports, *module.followed_by(module.span(side), step)
                    yield Change("conversion", 1, splices).at(module, place.step(), False)
