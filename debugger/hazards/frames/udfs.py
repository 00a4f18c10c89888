"""Udfs that return another type than they declare, and udfs that draw lots."""

import ast
import contextlib
import datetime
import decimal
import functools
import math
import numbers
import re
from collections.abc import Iterator
from typing import Any, cast

from ....analyzer.display import show
from ....rewriter import code
from ....rewriter.code import Code
from ....rewriter.edits.edit import Edit, put
from ....rewriter.program import Program
from ....runner.dataframe.catalyst.calls import UdfCall
from ....runner.dataframe.complaints import SparkError
from ....runner.dataframe.terms import Term
from ....runner.store.record import ActionRecord
from ...dataflow.dataframe.columns import Columns
from ...dataflow.dataframe.trees import shown
from ...dataflow.dataframe.trial import FrameTrial
from ..chance import draws
from ..hazard import Hazard

TRIES = 4
_GLANCES = ("show", "take", "head", "first", "isEmpty")
_KEEPING = ("cache", "persist", "checkpoint", "localCheckpoint")
_DECLARING = ("udf", "pandas_udf", "register")
_NAMES = {bool: "boolean", int: "long", float: "double", str: "string", datetime.date: "date"}


def mistyped(program: Program, trial: FrameTrial) -> Iterator[Hazard]:
    """Only where Spark is seen to lose the value: it also converts many without harm."""
    for calls, number in trial.udf_calls():
        results = calls.results(number)
        odd = [at for at, each in enumerate(results) if calls.is_mistyped(each)]
        function = _source(program, calls)
        if not (odd and function):
            continue
        with contextlib.suppress(*SparkError):  # which the run would have reported as a crash
            rows = calls.in_spark(number)
            kept = [value for (value,) in rows.listed()]
            for at in [at for at in odd if _is_lost(results[at], kept[at])][:1]:
                given, kind = show(results[at], 60), type(results[at]).__name__
                yield Hazard(
                    "a udf returns another type than it declares",
                    f"a udf that is declared {calls.declared} returns the {kind} {given}, "
                    f"and Spark makes it {shown(kept[at])}",
                    [each.site for each in code.results(function)] or [function.site],
                    [f"{given} ({kind}) became {shown(kept[at])} ({calls.declared})"],
                    inputs=calls.replay.origins(rows[[at]]),
                    edits=list(_redeclared(function, type(results[at]))),
                )


def unseeded(columns: Columns, trial: FrameTrial, actions: list[ActionRecord]) -> Iterator[Hazard]:
    """`actions` are the run's that read frames."""
    program, run = columns.program, trial.run
    for calls, number in trial.udf_calls():
        drawn = draws(run.record.sources, functools.partial(calls.results, number))
        sources = list(filter(None, (code.of_instruction(program, each) for each in drawn)))
        if not sources or not (pair := _two_results(calls, number)):
            continue
        users = [a for a in actions if a.call.method not in _GLANCES and _calls(trial, a, calls)]
        if len(users) > 1 and not _caches_a_table(program):
            places = " and for ".join(code.place(program, each.call) for each in users[:4])
            yield Hazard(
                "a udf draws lots, and is computed twice",
                f"a udf draws lots, so one row gave {pair[0]} and then {pair[1]}",
                [each.site for each in sources],
                [f"{pair[0]}, then {pair[1]}"],
                [f"The DataFrame is not cached, so Spark computes it anew for {places}."],
                edits=list(_caching(columns, calls)),
            )


def _source(program: Program, calls: UdfCall) -> Code | None:
    return code.of_function(program, calls.udf.function())


def _is_lost(given: Any, kept: Any) -> bool:
    if isinstance(given, numbers.Real | decimal.Decimal):
        if given != given or (kept is not None and not isinstance(kept, numbers.Number)):
            return False  # pandas has NaN for null
        return kept is None or not math.isclose(given, cast(float, kept), rel_tol=1e-6)
    is_absent = type(given).__name__ in ("NAType", "NaTType")
    return not is_absent and (kept is None or str(kept).startswith("[Ljava."))


def _redeclared(function: Code, kind: type) -> Iterator[tuple[Edit, ...]]:
    name = getattr(function.node, "name", None)
    decorators = getattr(function.node, "decorator_list", ())
    for each in Code(function.module, function.module.tree).within():
        match each.node:
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), given, keywords) if (
                called in _DECLARING and kind in _NAMES
            ):
                own = [a for a in given if a is function.node or getattr(a, "id", 0) == name]
                rest = given[given.index(own[0]) + 1 :] if own else given
                declared = [*rest, *(k.value for k in keywords if k.arg == "returnType")]
                if declared and (own or each.node in decorators):
                    yield (each.at(declared[0]).replaced("conversion", f'"{_NAMES[kind]}"'),)


def _two_results(calls: UdfCall, number: int) -> tuple[str, str] | None:
    first = [show(each, 60) for each in calls.results(number)]
    for _ in range(TRIES):
        for pair in zip(first, (show(each, 60) for each in calls.results(number)), strict=True):
            if pair[0] != pair[1]:
                return pair
    return None


def _calls(trial: FrameTrial, action: ActionRecord, calls: UdfCall) -> bool:
    """Whether the action computes the udf: Spark leaves out a column that nothing reads."""
    run = trial.run
    term = run.recording.term_of(action.step)
    terms = run.recording.upto(term)
    kept = (run.recording.upto(each.id) for each in terms if each.method in _KEEPING)
    if calls.term not in _ids(terms) or any(calls.term in _ids(each) for each in kept):
        return False
    frame = run.whole.rebuilder[term]
    frame = frame.groupBy().count() if action.call.method == "count" else frame
    plan = frame._jdf.queryExecution().optimizedPlan().treeString()
    return bool(re.search(rf"EvalPython .*{re.escape(calls.name)}\(", plan))


def _caches_a_table(program: Program) -> bool:
    """A run does not say which."""
    return any(re.search(r"(?i)cache\s*(lazy\s+)?table", each.text) for each in program.modules)


def _caching(columns: Columns, calls: UdfCall) -> Iterator[tuple[Edit, ...]]:
    users = (s for s in columns.steps if calls.term in _ids(columns.recording.upto(s.id)))
    if (step := next(users, None)) and (place := columns.places.get(step.id)):
        end = place.module.span(place.node)[1]
        yield (put("method", 1, (end, end), ".cache()").at(place.module, place.step(), False),)


def _ids(terms: list[Term]) -> set[int]:
    return {each.id for each in terms}
