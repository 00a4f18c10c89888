"""Finds the action whose result a constant or a captured variable came from."""

import ast
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...analyzer.cells import line_of
from ...analyzer.evidence.cells import Cell, Collected
from ...analyzer.evidence.collected import Outputs
from ...analyzer.evidence.evaluations import Path, PythonValue
from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.tables import Table
from ...analyzer.findings import Input
from ...analyzer.logical.expressions import Constant, UdfCall
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.search.records import Records, Ref
from ...rewriter import code
from ...rewriter.driver_flow import DriverFlow
from ...rewriter.relational.locating import Locator
from ...rewriter.relational.templates import fields
from ...rewriter.texts import TextFile
from ...runner.store.record import ActionRecord
from ..dataflow.opening import dataflow_of
from ..dataflow.protocol import Dataflow
from ..dataflow.recorded import is_frame, recording_of
from ..diagnosis.inquiry import Inquiry

MOST_ACTIONS = {True: 30, False: 4}  # that are run again, by whether that takes no Spark job
_PEEKS = ("first", "take", "head")


class _Use(NamedTuple):
    """A value that a step was given."""

    value: Any
    nodes: Sequence[ast.AST]  # one of which gave it
    step: LogicalPlan
    is_sure: bool = True  # they all did
    keys: Path = ()  # that lead to it within a variable


class DriverValues:
    def __init__(self, inquiry: Inquiry, dataflow: Dataflow, locator: Locator) -> None:
        self._inquiry, self._locator = inquiry, locator
        self._dataflows = [dataflow]
        self._tables: dict[int, Table | None] = {}  # by stage
        # The step that has a constant, or that calls a udf on the rows of another.
        self._users: dict[Constant | LogicalPlan, LogicalPlan] = {}
        self._behind = functools.cache(self._find_behind)

    def follow(self, trial: Trial, cells: Sequence[Cell]) -> list[Dataflow]:
        """Links what those cells have from the driver, and returns the dataflows that made it."""
        actions = [each for each in self._inquiry.run.record.actions if each.kind != "internal"]
        if not actions[1:]:
            return []
        self._note_users(trial.outputs)
        used: dict[int, Dataflow] = {}

        @functools.cache
        def outputs(stage: int, name: str) -> Outputs | None:
            used[stage] = dataflow_of(self._inquiry.run, stage)
            table = self._table(stage, used[stage])
            return Outputs(table, name, trial.dependencies) if table else None

        @functools.cache
        def source(part: Constant | PythonValue) -> Collected | None:
            if self._inquiry.budget.spent or not (use := self._use(part)):
                return None
            found = [(e, outputs(e.stage, self._named(e))) for e in self._actions(use)]
            held = (own.holding(use.value, use.keys) for _, own in found if own)
            if exact := next(filter(None, held), None):
                return exact
            return self._computed(found) if use.is_sure and found else None

        trial.dependencies.follow_driver(cells, source)
        return list(used.values())

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        found: dict[Ref, Input] = {}
        for dataflow in self._dataflows:
            if own := inputs.at(*dataflow.readings):
                found, inputs = found | dataflow.describe(own), inputs - own
        return found

    def _computed(self, found: list[tuple[ActionRecord, Outputs | None]]) -> Collected:
        """The value is in none of their rows, or in several."""
        cells: list[Cell] = []
        for action, outputs in found:
            is_count = action.kind == "value" and is_frame(self._inquiry.run.record, action.step)
            cells += outputs.as_a_whole(is_count) if outputs else ()
        names = " and ".join(self._named(each) for each, _ in found)
        line = line_of(self._inquiry.run.record.script, found[0][0].call)
        remark = f"its rows are not followed here: debug them with --at {line}"
        return Collected(f"made on the driver from {names}", cells, remark * (not cells))

    def _table(self, stage: int, dataflow: Dataflow) -> Table | None:
        if stage not in self._tables:
            is_affordable = len(self._tables) < MOST_ACTIONS[dataflow.cost.is_local]
            is_small = is_affordable and len(dataflow.inputs()) <= dataflow.cost.linked
            table = dataflow.table(dataflow.inputs(), self._inquiry.budget) if is_small else None
            self._tables[stage] = table
            self._dataflows.append(dataflow)
            if table:
                self._note_users(table)
        return self._tables[stage]

    def _note_users(self, outputs: Table) -> None:
        for node in outputs.node.walk():
            parts = [each for root in node.expressions for each in root.walk()]
            if any(isinstance(each, UdfCall) for each in parts):
                self._users |= dict.fromkeys(node.inputs if node.invocation else (), node)
            self._users |= {each: node for each in parts if isinstance(each, Constant)}

    def _actions(self, use: _Use) -> Iterator[ActionRecord]:
        """Yields for each call the last action before the step, which in a loop is its round's."""
        for node in self._behind(tuple(use.nodes)):
            earlier = [each for each in self._calls[node] if each.call.id < use.step.call.id]
            yield from earlier[-1:]

    def _use(self, part: Constant | PythonValue) -> _Use | None:
        if isinstance(part, PythonValue):
            if not (read := part.of and part.of.outside):
                return None
            step = self._users.get(read.step, read.step)
            return _Use(part.value, [read.node], step, keys=part.path)
        if not (part in self._users and part.location):
            return None
        call, step, extent = part.location.call, self._users[part], self._locator.extent(part)
        if not (place := self._locator.place(call)):
            return None
        if part.location.fragment:
            if extent and not fields(extent.code):
                return None
            filled = ast.walk(extent.node) if extent else ()
            own = [
                each
                for each in filled
                if isinstance(each, ast.FormattedValue)
                if extent and extent.module.code(each.value) in extent.code
            ]
            return _Use(part.value, own or place.arguments, step, len(own) == 1)
        if extent and part.location.is_plain_argument:  # it is written there
            return None
        plain = sum(not isinstance(each, Invocation) for each in call.given)
        written = sum(isinstance(each, ast.Constant) for each in place.operands)
        return _Use(part.value, place.arguments, step, plain - written == 1)

    def _find_behind(self, nodes: tuple[ast.AST, ...]) -> list[ast.AST]:
        found = self._flow.behind(nodes)
        return [each for each in self._calls if each in found]

    @functools.cached_property
    def _flow(self) -> DriverFlow:
        run, places = self._inquiry.run, self._locator.places
        spans = {(each.call.file, each.span) for each in recording_of(run).terms}
        made: list[Any] = [places.at(*each) for each in spans]
        calls = {(e.call.file, e.call.line, e.call.column): e.call for e in run.record.steps}
        made += (code.of_call(self._inquiry.program, each) for each in calls.values())
        modules = (each for each in self._inquiry.program.modules if not isinstance(each, TextFile))
        return DriverFlow(modules, {each.node for each in made if each} | self._calls.keys())

    @functools.cached_property
    def _calls(self) -> dict[ast.AST, list[ActionRecord]]:
        """The actions that each call ran, but for a peek at an RDD, which is for its header."""
        record, found = self._inquiry.run.record, dict[ast.AST, list[ActionRecord]]()
        written = functools.cache(functools.partial(code.of_call, self._inquiry.program))
        for action in (each for each in record.actions if each.finished):
            is_peek = action.call.method in _PEEKS and not is_frame(record, action.step)
            if action.kind != "internal" and (own := written(replace(action.call, id=0))):
                found.setdefault(own.node, []).extend([action] * (not is_peek))
        return found

    def _named(self, action: ActionRecord) -> str:
        call = action.call
        return f"{call.method}() at {self._inquiry.program.relative(call.file)}:{call.line}"
