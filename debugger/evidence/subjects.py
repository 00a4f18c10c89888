"""Chooses the trial in which to look at a finding, and the rows of it that fail and pass."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...analyzer.display import show
from ...analyzer.evidence import joins
from ...analyzer.evidence.cells import Cell, is_operation
from ...analyzer.evidence.contrast import Subject
from ...analyzer.evidence.events.losses import losing_sides, loss
from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.events.omissions import holds
from ...analyzer.evidence.python.dependencies import PythonDependencies
from ...analyzer.evidence.tables import Row, Table, grouped
from ...analyzer.logical.expressions import Expression
from ...analyzer.logical.functions import is_aggregate
from ...analyzer.logical.nodes import Aggregate, JoinOn
from ...analyzer.oracles.checks import Labelled
from ...analyzer.oracles.columns import columns_read, find_column, names_key_alone, wrong_columns
from ...analyzer.oracles.verdicts import key_of
from ...analyzer.search.records import Records, Ref
from ...rewriter.probes.tracing import CallTracer
from ..dataflow.protocol import Dataflow
from ..diagnosis.controls import thinned
from ..diagnosis.failures import WrongOutput
from ..diagnosis.inquiry import Case, Inquiry, Loss
from ..diagnosis.judgement import CONTROLS
from . import functions
from .absences import of_absence
from .comparison import Comparison

TRACED = 12  # further outputs of each kind, where the input is larger than that
COMPARED = 100  # rows of each kind
_FLOAT = re.compile(r"\d+\.\d{6,}")


class Subjects:
    def __init__(self, inquiry: Inquiry, dataflow: Dataflow) -> None:
        self._inquiry, self._dataflow = inquiry, dataflow
        self._everything, self._most = dataflow.inputs(), dataflow.cost.linked
        self._table = functools.cache(self._run)
        self._tracer = CallTracer(inquiry.program.probed)

    def of_case(self, case: Case) -> Comparison | None:
        if len(case.lineage.inputs) <= self._most and (whole := self._of_whole_outputs(case)):
            return whole
        return self._of_samples(case, self._inquiry.judgement.controls) or self._of_samples(
            case, []
        )

    def _of_whole_outputs(self, case: Case) -> Comparison | None:
        """The trial has all the inputs of the outputs that are compared, so they are the run's."""
        failure, judgement = case.failure, self._inquiry.judgement
        assert isinstance(failure, WrongOutput)
        is_alone = sum(each.finding.kind == "wrong-output" for each in self._inquiry.cases) == 1
        wrong = [ref for ref in judgement.examples if is_alone or ref in case.outputs]
        if not (trial := self._trial(self._inputs(case, wrong), _suspected(case))):
            return None
        by_text = grouped(trial.outputs.rows, lambda row: _rounded(show(_record(row))))

        def rows(texts: Iterable[str], fails: bool = True) -> list[Row]:
            """Wide rows may differ only past the end of their text."""
            return [
                next((e for e in own if own[1:] and failure.fails(_record(e)) is fails), own[-1])
                for text in dict.fromkeys(map(_rounded, texts))
                if (own := by_text.get(text))
            ]

        if not rows([failure.output.text]):
            return None
        failing = rows([failure.output.text, *(judgement.examples[r][1].text for r in wrong)])
        passing = rows((each.text for each in judgement.passing.values()), fails=False)
        return self._compared(trial, failure, failing, passing)

    def _of_samples(self, case: Case, others: list[Ref]) -> Comparison | None:
        """The trial has only some inputs of each output: a few that fail alone, or else any."""
        failure, dataflow, right = case.failure, self._dataflow, self._inquiry.judgement.passing
        assert isinstance(failure, WrongOutput)
        count = max(self._most // (8 * (CONTROLS + 1)), 1)
        own = case.inputs
        if not case.reproduced:
            if len(case.lineage.inputs) <= self._most:  # it was not for want of room
                return None
            own = thinned(dataflow, case.start, case.lineage, count)
        starts = [Records.of(ref) for ref in others]
        dataflow.foresee_traces(Records().union(*starts))
        inputs = own.union(*(thinned(dataflow, e, dataflow.trace(e), count) for e in starts))
        if not (trial := self._trial(inputs, _suspected(case))):
            return None
        keys, rows = {each.key for each in right.values()}, trial.outputs.rows
        keyed = [row for row in rows if key_of(_record(row)) == failure.output.key]
        if case.reproduced:
            failing = [row for row in keyed or rows if failure.fails(_record(row))]
            rows = [row for row in rows if failure.fails(_record(row)) is False]
        else:
            failing = keyed * (len(keyed) == 1)
        if not failing:
            return None
        passing = [row for row in rows if row not in keyed and key_of(_record(row)) in keys]
        caveat = f"not the run's value: this is a replay on {len(own):,} of the output's inputs"
        caveat += ", which fails too" * case.reproduced
        compared = self._compared(trial, failure, failing, passing)
        return compared._replace(caveat=caveat, is_sampled=True)

    def _compared(
        self, trial: Trial, failure: WrongOutput, failing: list[Row], passing: list[Row]
    ) -> Comparison:
        cells = self._in_question(trial, failure, failing[0])
        wrong, right = (
            [Subject(Cell(row), cells(row)) for row in each[:COMPARED]]
            for each in (failing, passing)
        )
        compared = functions.affordable(trial, wrong, right)
        inquiry = self._inquiry
        is_named = names_key_alone(failure.check, inquiry.judgement.columns)
        may_be_unwanted = is_named and not inquiry.options.column
        caveat = functions.caveat(trial)
        return Comparison(trial, *compared, caveat=caveat, may_be_unwanted=may_be_unwanted)

    def of_loss(self, lost: Loss) -> Comparison | None:
        """Compares the rows that a call dropped with the others that reached it."""
        inputs = self._everything
        if not (
            trial := self._trial(inputs if len(inputs) <= self._most else lost.tried, lost.inputs)
        ):
            return None
        if not lost.call:
            return of_absence(trial, lost.wanted, self._inquiry.judgement.columns)
        within, words = _made_of(trial.outputs, lost.inputs), lost.wanted.telling_words
        tables = (each for each in trial.outputs.walk() if each.node.call.id == lost.call.id)
        found = [
            (table, side, rows)
            for table in tables
            for side in losing_sides(table)
            if (rows := [row for row in table.lost(side) if row in within])
        ]
        if not found:
            return None
        table, side, rows = max(found, key=lambda each: each[0].node is lost.node)
        rows = [row for row in rows if any(holds([*row.cells], e) for e in words)] or rows
        others = [each for each in table.inputs[side].rows if each not in within]
        parts = _deciding(table, side, loss(trial, table, side, rows[0]).at)

        def subject(row: Row) -> Subject:
            fate = None if row in table.children[side] else loss(trial, table, side, row)
            if table.step:
                return Subject(Cell(row), trial.dependencies.deciding(table, row), fate)
            return Subject(Cell(row), [Cell(row, each) for each in parts], fate)

        spread = others[:: len(others) // COMPARED + 1]
        compared = functions.affordable(trial, map(subject, rows[:COMPARED]), map(subject, spread))
        return Comparison(trial, *compared, "lost row", functions.caveat(trial))

    def _trial(self, inputs: Records, suspected: Records) -> Trial | None:
        if not (outputs := self._table(inputs)):
            return None
        favoured = functions.descendants(outputs, suspected)
        dependencies = PythonDependencies(self._tracer, favoured, self._dataflow.cost.probed)
        return Trial(outputs, inputs == self._everything, dependencies)

    def _run(self, inputs: Records) -> Table | None:
        is_small = 0 < len(inputs) <= self._most
        return self._dataflow.table(inputs, self._inquiry.budget) if is_small else None

    def _inputs(self, case: Case, wrong: Sequence[Ref]) -> Records:
        """All, or else the traces of some outputs, or of one."""
        own = case.lineage.inputs
        if len(self._everything) <= self._most:
            return self._everything
        count = min(TRACED, (self._most // max(len(own), 1) - 1) // 3)
        passing = Records.of(*self._inquiry.judgement.passing)
        others = Records.of(*wrong[:count], *passing.sample(count)) if count > 0 else None
        wider = own | self._dataflow.trace(others).inputs if others else own
        return wider if len(wider) <= self._most else own

    def _in_question(
        self, trial: Trial, failure: WrongOutput, wrong: Row
    ) -> Callable[[Row], list[Cell]]:
        """Returns a function that gives the cells of any output which are wrong in that one."""
        if wrong.table.step:
            parts = functions.wrong_parts(
                failure.check, self._inquiry.options.column, wrong.cells[0]
            )
            return lambda row: [functions.part_named(trial, row, each) for each in parts]
        columns = self._columns(trial, failure, wrong)
        return lambda row: [Cell(row, at) for at in columns]

    def _columns(self, trial: Trial, failure: WrongOutput, row: Row) -> list[int]:
        """Where nothing says which are wrong, those that the job computes, the last first."""
        names, check = [each.name for each in row.table.node.schema], failure.check
        asked = self._inquiry.options.column
        wrong = [asked] if asked else wrong_columns(check, _record(row))
        every = range(len(names))[::-1]
        behind = {at: trial.dependencies.closure([Cell(row, at)]) for at in every}
        if not wrong and isinstance(check, Labelled):
            # A label first says which row it means. What it then names, if no key, is wrong.
            later = (columns_read(check.predicate, names) or [])[1:][-1:]
            wrong = [each for each in later if not _is_group_key(behind[names.index(each)])]
        if named := [find_column(each, names) for each in wrong]:
            return [names.index(each) for each in named if each] or [*every]
        return [at for at in every if any(map(is_operation, behind[at]))] or [*every]


def _record(row: Row) -> Any:
    return row.table.record(row.cells)


def _suspected(case: Case) -> Records:
    return case.culprits or Records().union(*case.failing)


def _is_group_key(behind: list[Cell]) -> bool:
    """Whether a value passed an aggregate without being merged."""
    parts = (each.part for each in behind if isinstance(each.part, Expression))
    is_grouped = any(isinstance(each.row.table.node, Aggregate) for each in behind)
    return is_grouped and not any(map(is_aggregate, parts))


def _rounded(text: str) -> str:
    """A sum's last digits depend on how its rows were partitioned."""
    return _FLOAT.sub(lambda number: f"{float(number[0]):.9g}", text)


def _made_of(outputs: Table, inputs: Records) -> set[Row]:
    """Returns the rows that come from those inputs and no others."""
    found: set[Row] = set()
    for row in (row for table in outputs.walk() for row in table.rows):
        parents = list(row.all_parents())
        if row.origin in inputs if row.origin else parents and found.issuperset(parents):
            found.add(row)
    return found


def _deciding(table: Table, side: int, at: object) -> list[Expression]:
    if isinstance(table.node, JoinOn):
        return [pair[side] for pair in joins.key_pairs(table)]
    return [at] if isinstance(at, Expression) else []
