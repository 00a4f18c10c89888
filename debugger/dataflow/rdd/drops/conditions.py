"""Finds the condition that decided what a probed function did with a record."""

import ast
import contextlib
from collections.abc import Iterator
from typing import Any

from .....analyzer.mismatches import near_match
from .....rewriter import code
from .....rewriter.probes.spectrum import Spectrum
from .....rewriter.program import Program
from .....rewriter.sites import BRANCHES, Site

_COMPUTE_NOTHING = ("constant", "captured", "value", "unpacking", "construction")
LOOKED_THROUGH = 100_000  # members of a collection


def deciding(program: Program, spectrum: Spectrum) -> Site | None:
    """Returns the last operation that computed a predicate's result, rather than passing it on."""
    own = {getattr(each, "name", "") for module in program.modules for each in module.functions}
    passed: Site | None = None
    for site in reversed(spectrum.ran):
        source = code.of_site(program, site)
        match source and source.node:
            case _ if site.kind in _COMPUTE_NOTHING:
                continue
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in own | {"bool"}:
                passed = site
            case ast.UnaryOp(ast.Not(), ast.Call(ast.Name(name))) if name in own:
                passed = site
            case ast.BoolOp(operator) if isinstance(operator, ast.Or) == _was_true(spectrum, site):
                passed = site  # one operand cut it short
            case ast.Compare() | ast.Call() if site.kind in BRANCHES:
                passed = site  # the operation itself ran just before, and has the values
            case _:
                return site
    return passed


def _was_true(spectrum: Spectrum, site: Site) -> bool:
    if site.kind in BRANCHES:
        return site.kind == "taken"
    samples = spectrum.samples.get(site)
    with contextlib.suppress(Exception):  # the truth of a value of the user's, such as an array
        return bool(samples and samples[-1].result)
    return False


def truth(branch: Site, is_forced: bool = False) -> str:
    """Returns "true" or "false" for the branch's condition, as it was or as it is forced."""
    return "true" if (branch.kind == "taken") != is_forced else "false"


def operation_at(spectrum: Spectrum, branch: Site) -> Site:
    """Returns the operation that is the branch's condition, or else the branch."""
    same = (
        s
        for s in spectrum.ran
        if (s.line, s.column, s.code) == (branch.line, branch.column, branch.code)
    )
    return next((each for each in same if each.kind not in BRANCHES), branch)


def near_misses(program: Program, spectrum: Spectrum, site: Site) -> Iterator[tuple[Any, Any]]:
    """Yields the value of a test of equality or membership, with one that it almost equalled."""
    source = code.of_site(program, site)
    if not (source and isinstance(source.node, ast.Compare) and len(source.node.ops) == 1):
        return
    node = source.node
    for sample in spectrum.samples.get(site, ())[:1]:
        values: dict[ast.AST, Any] = dict(sample.operands)
        for operand in node.left, node.comparators[0]:
            with contextlib.suppress(ValueError, TypeError):
                values.setdefault(operand, ast.literal_eval(operand))
        if node.left not in values or node.comparators[0] not in values:
            continue
        left, right = values[node.left], values[node.comparators[0]]
        others = []
        if isinstance(node.ops[0], ast.Eq | ast.NotEq):
            others = [right]
        elif isinstance(right, set | frozenset | dict | list | tuple):
            others = list(right)[:LOOKED_THROUGH]
        with contextlib.suppress(Exception):  # comparing and printing run the user's code
            if left not in others:
                yield from ((left, other) for other in near_match(left, others))
