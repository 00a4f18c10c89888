"""Tries an edit of the source without running the script again.

An edited Column expression is evaluated again in place of its term. An edited udf is first called
here, within limits, and goes to Spark only if that gives other results.
"""

import ast
import contextlib
import dataclasses
import functools
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any, Self, TypeVar

import cloudpickle
from pyspark.sql import Window, functions

from ....analyzer.closures import Closure
from ....analyzer.search.records import Records
from ....analyzer.sources import is_python
from ....rewriter.edits.edit import Change, Edit
from ....rewriter.program import Program
from ....rewriter.relational.imports import FUNCTIONS, Functions
from ....rewriter.relational.places import Place, assigned
from ....rewriter.sites import Site
from ....rewriter.source import Span, Splice, Unrewritable, spliced
from ....rewriter.variants import Variant
from ....runner.dataframe.numbering import numbers_of
from ....runner.dataframe.rebuild import TERM, WITH_TEXT, Changes, TermRef, arguments_of
from ....runner.dataframe.replayed import ReplayedUdf
from ....runner.dataframe.terms import Term
from ....runner.dataframe.udfs import Raised
from ....runner.effects.guard import Blocked
from ....runner.process import sandbox
from ....runner.process.sandbox import Limits, Stopped
from .edits import FrameEdits, Rows
from .filters import filters
from .operations import FrameOperations
from .trial import FrameTrial

AT_A_SITE = 24  # edits that take a Spark job each
FILTERS = 2  # tried for each source
LIMITS = Limits(seconds=5, memory=512 << 20)

Result = TypeVar("Result")


class Mutant:
    """A variant whose trials the dataflow makes itself."""

    def __init__(self, expressions: Changes, functions: Variant | None) -> None:
        self._expressions, self._functions = expressions, functions
        self.trials: dict[object, dict[Records, FrameTrial]] = {}  # by dataflow

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def adapt(self, function: FunctionType) -> None:
        if self._functions:
            self._functions.adapt(function)

    @property
    def edits_functions(self) -> bool:
        return self._functions is not None

    @contextlib.contextmanager
    def in_python(self) -> Iterator[None]:
        with self._functions or contextlib.nullcontext():
            yield

    def changes(self, unedited: FrameTrial) -> Changes | Raised:
        """Or else how an edited udf fails on the arguments that the unedited one had."""
        edited = self._edited_udfs(unedited) if self._functions else {}
        if isinstance(edited, Raised):
            return edited
        return dataclasses.replace(self._expressions, functions=edited)

    def _edited_udfs(self, unedited: FrameTrial) -> dict[int, Closure] | Raised:
        if not (calls := list(unedited.udf_calls())):
            return {}
        sources = unedited.run.record.sources

        def answer() -> dict[int, Closure] | Raised:
            before = [each.results(number) for each, number in calls]
            with self.in_python():
                after = [each.results(number, self.adapt) for each, number in calls]
                if raised := [r for each in after for r in each if isinstance(r, Raised)]:
                    return raised[0]
                if repr(before) == repr(after):
                    return {}
                for (each, _), old, new in zip(calls, before, after, strict=True):
                    if _mistypes(each, new) and not _mistypes(each, old):
                        return Raised("TypeError", [], "it returns another type than it declares")
                for module in list(sys.modules.values()):  # the executors have the unedited ones
                    if (
                        getattr(module, "__file__", None) in sources
                        and module.__name__ != "__main__"
                    ):
                        cloudpickle.register_pickle_by_value(module)
                return {
                    each.term: Closure.freeze(each.udf.function(self.adapt)) for each, _ in calls
                }

        return within_limits(answer)


def within_limits(work: Callable[[], Result]) -> Result | Raised:
    """Runs edited code in a copy of this process, where it can neither hang nor have effects."""
    try:
        return sandbox.within_limits(work, LIMITS)
    except Blocked:
        return Raised("Blocked", [], "")
    except Stopped as stop:
        return Raised("Stopped", [], str(stop))


class Mutants:
    def __init__(self, operations: FrameOperations) -> None:
        self._program, self._operations = operations.locator.program, operations
        self._origins, self._edits = operations.run.recording.origins, FrameEdits(operations)
        self._functions = _functions_of(self._program)
        self.mutant = functools.lru_cache(maxsize=8)(self._mutant)
        self._calls_in = functools.cache(self._calls)

    def edits(self, site: Site, suggested: Sequence[object], rows: Rows) -> list[Edit]:
        """Only those that can be tried here: any other would start a Spark of its own."""
        if (found := self._edits.of_plan(site, suggested, rows)) is None:
            found = list(self._program.edits(site, suggested))
            if self._is_for_rows(site) and (in_udfs := [e for e in found if e.swappable]):
                return in_udfs
            found = self._edits.of_python(site, found)
        return list(itertools.islice(self._distinct(found), AT_A_SITE))

    def filters(self, bad: Records, tried: Records) -> Iterator[tuple[Edit, float, Records]]:
        """Edits that keep the bad rows out, each with its size and what it drops of `tried`."""
        run = self._operations.run
        for step in bad.steps:
            place = self._operations.places.get(term := run.recording.term_of(step))
            if not place or run.recording.origins[term].export is not None:
                continue
            known = (tried | bad).at(step)
            rows = dict(zip(known, run.source(term).values(numbers_of(known)), strict=True))
            odd, usual = ([rows[ref] for ref in refs] for refs in (bad.at(step), known - bad))
            for each in filters(odd, usual, self._operations.read)[:FILTERS]:
                span, call = place.module.span(place.node), f"filter({json.dumps(each.sql)})"
                try:
                    change = Change("filter", 4, place.module.followed_by(span, call))
                except Unrewritable:
                    continue
                dropped = Records.of(*(ref for ref, row in rows.items() if not each.keeps(row)))
                yield change.at(place.module, place.step(), False), each.size, dropped

    def _distinct(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """Those that can be tried, but for any that differs from another only in its brackets."""
        seen = set()
        for edit in (each for each in edits if each.before != each.after):
            codes = self._expressions(edit).items()
            effect = frozenset((t, c.co_code, repr(c.co_consts), c.co_names) for t, c in codes)
            if effect and effect not in seen:
                seen.add(effect)
                yield edit

    def _is_for_rows(self, site: Site) -> bool:
        """Whether it may run on rows, and not once to build a plan."""
        handed = {id for id, each in self._origins.items() if each.rdd is not None}
        has_functions = any(
            each.kind == "udf" or each.id in handed for each in self._operations.terms.values()
        )
        builders = {place.site().function for place in self._operations.places.values()}
        return has_functions and (site.kind == "constant" or site.function not in {"", *builders})

    def _mutant(self, edits: tuple[Edit, ...]) -> Mutant | None:
        expressions: dict[int, CodeType] = {}
        for edit in edits:
            found = self._expressions(edit)
            if (
                not (found or (edit.swappable and self._is_for_rows(edit.site)))
                or found.keys() & expressions.keys()
            ):
                return None
            expressions |= found
        swappable = [each for each in edits if each.swappable and self._is_for_rows(each.site)]
        changes = Changes(expressions, self._functions)
        return Mutant(changes, self._program.edited(*swappable) if swappable else None)

    def _expressions(self, edit: Edit) -> dict[int, CodeType]:
        """By term, what to evaluate in place of the innermost calls that the edit changes."""
        if cell := self._operations.cells.get(edit.site):
            return {cell.term: cell.holding(edit.after, FUNCTIONS)}
        return (is_python(edit.file) and self._in_calls(edit)) or self._in_queries(edit)

    def _in_queries(self, edit: Edit) -> dict[int, CodeType]:
        """An edit of SQL that is kept apart from its call, as the same call with other text."""
        found = {}
        for term, query in self._queries:
            for match in self._operations.locator.templates.matches(query):
                if match.module.path == edit.file and (edited := match.edited(edit.splices)):
                    code = f"{WITH_TEXT}({term}, {query!r}, {edited!r})"
                    found[term] = compile(code, edit.file, "eval")
        return found

    @functools.cached_property
    def _queries(self) -> set[tuple[int, str]]:
        """The SQL that each term was given."""
        roots = (root for node in self._operations.plan.walk() for root in node.expressions)
        places = (each.location for root in roots for each in root.walk())
        return {(at.call.id, at.fragment.whole) for at in places if at and at.fragment}

    def _in_calls(self, edit: Edit) -> dict[int, CodeType]:
        splices = [each for each in edit.splices if "import " not in each.text]
        # An argument that is added belongs to the call, and not to the argument beside it.
        start = min(each.start - each.text.endswith(", ") for each in splices)
        end = max(each.end + each.text.startswith(",") for each in splices)
        here, spans = self._calls_in(edit.file)
        around = {
            t: here[t] for t, (first, last) in spans.items() if first <= start and end <= last
        }
        if around and not _in_function(edit, around.values()):
            inner = min(around.values(), key=lambda each: len(each.module.code(each.node)))
            chosen = {term: splices for term, place in around.items() if place == inner}
        else:
            every = set(here.values())
            chosen = {t: s for t, p in here.items() if (s := _through_name(p, splices, every))}
        origins = self._origins
        if any(t in origins and start < spans[t][1] for t in chosen):
            return {}  # a trial does not read its rows again
        with contextlib.suppress(SyntaxError):
            return {
                term: self._compiled(self._operations.terms[term], s) for term, s in chosen.items()
            }
        return {}

    def _calls(self, file: str) -> tuple[dict[int, Place], dict[int, Span]]:
        terms, places = self._operations.terms, self._operations.places.items()
        here = {t: p for t, p in places if p.module.path == file and terms[t].kind != "udf"}
        return here, {term: place.module.span(place.node) for term, place in here.items()}

    def _compiled(self, term: Term, splices: list[Splice]) -> CodeType:
        """The calls within it that do not change are their own terms, wherever they now stand."""
        module, node = self._operations.places[term.id]
        start, end = module.span(node)
        if term.id in self._origins:  # it is made from no term, so it is its own
            splices = [
                Splice(start, end, f"{TERM}{term.id}"),
                *(s for s in splices if s.start >= end),
            ]
            end = max(each.end for each in splices)
        text = spliced(module.text[start:end], sorted(splices), start)
        tree = _TermNames(self._within(term)).visit(ast.parse(f"({text})", mode="eval"))
        return compile(ast.fix_missing_locations(tree), module.path, "eval")

    def _within(self, term: Term) -> dict[str, int]:
        """Returns the terms that its own code made, by `ast.dump`. A loop's are left out."""
        terms, places = self._operations.terms, self._operations.places
        own, made, pending = places[term.id], defaultdict(set), list(term.uses)
        while pending:
            place = places.get(used := pending.pop())
            is_inner = place and place.module is own.module and place != own
            if place and is_inner and _holds(own, own.node, *own.module.span(place.node)):
                made[place].add(used)
                pending += terms[used].uses
        single = {place: ids.pop() for place, ids in made.items() if len(ids) == 1}
        found = _operands(term, own.node) | {p.node: id for p, id in single.items()}
        return {ast.dump(node): id for node, id in found.items() if terms[id].kind != "udf"}


def _operands(term: Term, node: ast.expr) -> dict[ast.expr, int]:
    """Returns the terms that it was given. The script's own functions may have made them."""
    given = arguments_of(term)[0]
    match node:
        case ast.Call(ast.Attribute(receiver), arguments) if not term.owner:
            written = [receiver, *arguments]
        case ast.Call(_, arguments):
            written = arguments
        case ast.BinOp(left, _, right) if all(isinstance(each, TermRef) for each in given):
            written = [left, right]
        case _:
            return {}
    if len(written) != len(given) or any(isinstance(each, ast.Starred) for each in written):
        return {}
    pairs = zip(written, given, strict=True)
    return {e: own.term for e, own in pairs if isinstance(own, TermRef) and isinstance(e, ast.Call)}


class _TermNames(ast.NodeTransformer):
    """Puts the name of a term in place of the code that made it."""

    def __init__(self, terms: dict[str, int]) -> None:
        self._terms = terms

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and (term := self._terms.get(ast.dump(node))) is not None:
            return ast.Name(f"{TERM}{term}", ast.Load())
        return self.generic_visit(node)


def _functions_of(program: Program) -> dict[str, Any]:
    """The names of PySpark's that an edit may bring into a function which never used them."""
    found: dict[str, Any] = {FUNCTIONS: functions}
    for module in program.modules:
        found[Functions(module).window()] = Window
        bound = {
            each.id
            for each in module.scopes
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        }
        bound |= {getattr(each, "name", "") for each in module.functions}
        for name in (each for each in vars(functions) if not each.startswith("_")):
            holder, dot, _ = Functions(module).spelt(name).partition(".")
            if holder not in bound and holder != "pyspark":
                found[holder] = functions if dot else getattr(functions, name)
    return found


def _mistypes(calls: ReplayedUdf, results: list[Any]) -> bool:
    """A whole number serves for any other, and a default of 0 is a common guard."""
    return any(calls.is_mistyped(each) and type(each) is not int for each in results)


def _holds(place: Place, node: ast.AST, start: int, end: int) -> bool:
    first, last = place.module.span(node)
    return first <= start and end <= last


def _in_function(edit: Edit, places: Any) -> bool:
    """Whether it is in a lambda that stands within one of those calls, as a udf may."""
    start = min(edit.splices).start
    nodes = ((place, node) for place in places for node in ast.walk(place.node))
    return edit.swappable and any(
        isinstance(n, ast.Lambda) and _holds(p, n, start, start) for p, n in nodes
    )


def _through_name(place: Place, splices: list[Splice], places: Container[Place]) -> list[Splice]:
    """An edit of what a variable is given, as one of each use that this call makes of it."""
    module, found = place.module, []
    for name in (each for each in place.plain_parts(places) if isinstance(each, ast.Name)):
        for value in assigned(module, name):
            if _holds(place, value, min(splices).start, max(each.end for each in splices)):
                text = spliced(module.code(value), splices, module.span(value)[0])
                found.append(Splice(*module.span(name), f"({text})"))
    return found
