"""Expressions that are written in SQL text, as operations."""

import ast
import contextlib
import functools
import re
from collections.abc import Container, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ....rewriter.probes.spectrum import NOTHING
from ....rewriter.relational.places import Place, assigned
from ....rewriter.sites import BRANCHES, Kind, Module, Site
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.catalyst.replay import Replay
from ....runner.dataframe.rebuild import arguments_of
from ....runner.dataframe.run import Build
from ....runner.dataframe.terms import Term
from . import sql
from .trees import Fragment, Tree, Values, evaluated

if TYPE_CHECKING:
    from .columns import Observed
    from .trial import FrameTrial

ROWS = 2000  # of a step that are looked at
_TAKE_SQL = ("sql", "expr", "selectExpr", "filter", "where")
# Where a literal differs from its value: a field, an escape, or the seam of two strings.
_GAP = re.compile(r"""\{[^{}]*\}|%(?:\(\w+\))?[sd]\b|\\.|(["'])\s*\n\s*f?\1""", re.DOTALL)

Span = tuple[int, int]


class Texts:
    def __init__(self, terms: Mapping[int, Term], places: Mapping[int, Place]) -> None:
        self._places = places
        self.literals = {
            id: found
            for id, place in places.items()
            if terms[id].method in _TAKE_SQL and (found := list(_literals(place)))
        }
        self._given = {id: _strings(terms[id]) for id in self.literals}
        self.terms: dict[Site, int] = {}  # of the sites that were made here
        self.site = functools.cache(self._site)

    def observe(self, trial: "FrameTrial", found: "Observed", dead: Container[str]) -> None:
        for root, values in self.rows(trial):
            if root.alias not in dead:
                found.column = root.alias
                self._walk(root, values, found)

    def rows(self, trial: "FrameTrial") -> Iterator[tuple[Tree, Values]]:
        """Each expression with its values, for each row that reached it."""
        with contextlib.suppress(*SparkError):
            if self.literals:
                spots, _, number = trial.batch.ask(trial.number, trial.term, _evaluated)
                for roots, trials, rows in spots:
                    own = [row for row, at in zip(rows, trials, strict=True) if at == number]
                    yield from ((root, values) for values in own[:ROWS] for root in roots)

    def _site(self, fragment: Fragment | None, kind: Kind = "call") -> Site | None:
        """Nothing if all of it was put into the text when the script ran."""
        if not fragment:
            return None
        owners = [id for id, given in self._given.items() if fragment.whole in given]
        for id in owners or self.literals:
            module = self._places[id].module
            for node in self.literals[id]:
                text, code = getattr(node, "value", fragment.whole), module.code(node)
                if owners and text != fragment.whole and text in self._given[id]:
                    continue  # another of the call's arguments
                if span := (owners and _filled_in(fragment, code)) or _verbatim(fragment, code):
                    offset = module.span(node)[0]
                    site = module.site(node, kind, (offset + span[0], offset + span[1]))
                    self.terms[site] = id
                    return site
        return None

    def _walk(self, tree: Tree, values: Values, found: "Observed") -> None:
        operands = [] if tree.kind == "AggregateExpression" else tree.operands  # those of rows
        if tree.kind in ("CaseWhen", "If") and tree in values:
            taken = operands[-1:] if len(operands) % 2 else []
            for condition, result in zip(operands[::2], operands[1::2], strict=False):
                self._walk(condition, values, found)
                self._note(condition, values, found, BRANCHES[bool(values.get(condition))])
                if values.get(condition):
                    taken = [result]
                    break
            operands = taken
        for operand in operands:
            self._walk(operand, values, found)
        self._note(tree, values, found, "value" if tree.kind == "CaseWhen" else "call")

    def _note(self, tree: Tree, values: Values, found: "Observed", kind: Kind) -> None:
        if (site := self.site(tree.fragment, kind)) and not found.is_full(site):
            if tree in values:
                found.note(site, values[tree], tree.describe(values, site.code))
            else:
                found.note(site, NOTHING)


def _verbatim(fragment: Fragment, code: str) -> Span | None:
    spans = [each.span() for each in re.finditer(re.escape(fragment.text), code)]
    earlier = fragment.whole[: fragment.start].count(fragment.text)
    return spans[earlier % len(spans)] if spans else None


def _filled_in(fragment: Fragment, code: str) -> Span | None:
    """Its place in a literal with gaps, found by the pieces between them."""
    first, last = sql.inside(code)
    edges = [first, *(at for gap in _GAP.finditer(code, first, last) for at in gap.span()), last]
    start, end, reached, resumed = None, None, 0, first
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        is_last = right == last and len(edges) > 2
        at = (fragment.whole.rfind if is_last else fragment.whole.find)(code[left:right], reached)
        if at < 0:
            return None
        reached = at + right - left
        if start is None and fragment.start < reached:
            if fragment.end <= at:
                return None
            start = left + fragment.start - at if fragment.start >= at else resumed
        if end is None and fragment.end <= reached:
            end = left + max(fragment.end - at, 0)
        resumed = right
    return (start, end) if start is not None and end is not None else None


def _evaluated(_: Build, replay: Replay) -> list[tuple[list[Tree], Any, list[Values]]]:
    found = []
    for spot in replay.tagger.spots:
        trees = (Tree(each) for each in spot.expressions)
        if roots := [tree for tree in trees if any(each.fragment for each in tree.within())]:
            with contextlib.suppress(*SparkError):  # an earlier step raises
                rows, values = evaluated(replay, spot, roots)
                found.append((roots, rows.trials, values))
    return found


def _strings(term: Term) -> list[str]:
    given, keywords = arguments_of(term)
    lists = (each if isinstance(each, list) else [each] for each in (*given, *keywords.values()))
    return [each for some in lists for each in some if isinstance(each, str)]


def _literals(place: Place) -> Iterator[ast.expr]:
    """Those that hold a call's SQL: among its arguments, or assigned to one of them."""
    if isinstance(place.node, ast.Call):
        for argument in place.node.args:
            yield from _within(place.module, argument)


def _within(module: Module, node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.JoinedStr() | ast.Constant(str()):
            yield node
        case ast.Call(ast.Attribute(text, "format" | "strip")) | ast.Starred(text):
            yield from _within(module, text)
        case ast.BinOp(left, ast.Add() | ast.Mod(), right):
            yield from (each for part in (left, right) for each in _within(module, part))
        case ast.List(parts) | ast.Tuple(parts):
            yield from (each for part in parts for each in _within(module, part))
        case ast.Name():
            yield from (each for part in assigned(module, node) for each in _within(module, part))
