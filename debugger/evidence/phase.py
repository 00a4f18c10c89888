"""Gives each wrong or missing output its derivation and its events, and their places features."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, cast

from ...analyzer.evidence.births import birth, has_within, is_cosmetic, is_piece, renamed_input
from ...analyzer.evidence.cells import Cell, is_operation, is_same, merges
from ...analyzer.evidence.contrast import Counted, Events
from ...analyzer.evidence.derivation import Deriver
from ...analyzer.evidence.evaluations import Code, PythonValue
from ...analyzer.evidence.events.occurrence import COMPUTED
from ...analyzer.evidence.events.outliers import OF_AN_INPUT
from ...analyzer.evidence.gates import gates_of_row, gates_of_value
from ...analyzer.evidence.readers import Declaration
from ...analyzer.evidence.tables import frozen
from ...analyzer.fields import quoted
from ...analyzer.findings import Event, Finding, Input, Operation
from ...analyzer.logical.expressions import Constant, Expression
from ...analyzer.logical.nodes import JoinOn, LogicalPlan
from ...analyzer.oracles.checks import Labelled
from ...analyzer.ranking import suspect
from ...analyzer.search.records import Records
from ...analyzer.verdict import Evidence
from ...rewriter.relational.declarations import declaration_of
from ...rewriter.relational.locating import Locator
from ...rewriter.relational.settings import Settings
from ...rewriter.sites import Site
from ..dataflow.protocol import Dataflow
from ..diagnosis.comparison import GUESSED
from ..diagnosis.controls import Usual
from ..diagnosis.inquiry import Case, Inquiry
from ..diagnosis.isolate import BY_INFLUENCE, GIVEN_THE_DRIVER
from ..diagnosis.listing import listed_inputs
from .comparison import Comparison
from .driver import DriverValues
from .flow import flow
from .subjects import Subjects

LISTED = 12  # events in a finding
DERIVED = 3  # cells of an output
TELLING = 0.4  # the contrast of an ordinary event that is worth a sentence
MOST_ODD = 4  # inputs behind one odd value
UNLIKE = "The culprit has a value unlike those behind the other outputs. It was not tried alone."


def gather_evidence(inquiry: Inquiry) -> None:
    if not (dataflow := inquiry.dataflow):
        return
    if not inquiry.budget.interrupted:  # these are the facts, so no search may use their time up
        inquiry.budget.extend(inquiry.allowance / 2)
    subjects, examiner = Subjects(inquiry, dataflow), _Examiner(inquiry, dataflow)
    with inquiry.timed("operations"), inquiry.budget.attempt():
        for case in inquiry.cases:
            if case.finding.kind == "wrong-output" and (compared := subjects.of_case(case)):
                shown = examiner.examine(case.finding, compared, case.culprits)
                if shown.feeds:
                    _note_feeds(inquiry, case, shown)
                shown = shown._replace(inputs=shown.inputs.at(*case.dataflow.readings))
                if compared.is_sampled or not shown.inputs:
                    continue
                if (odd := shown.odd.at(*case.dataflow.readings)) and not case.reproduced:
                    _list(case, shown.inputs, odd)
                    case.finding.notes.append(UNLIKE)
                elif _is_by_influence(case, shown):
                    _list(case, shown.inputs, Records())
                elif shown.has_cause:  # which the weightiest input lies behind too
                    case.finding.notes = [each for each in case.finding.notes if each != GUESSED]
        for lost in inquiry.losses:
            if compared := subjects.of_loss(lost):
                examiner.examine(lost.finding, compared, Records())
    for case in (each for each in inquiry.cases if GUESSED in each.finding.notes):
        case.finding.inputs = [dataclasses.replace(e, role="witness") for e in case.finding.inputs]
        case.culprits = Records()


class _Shown(NamedTuple):
    inputs: Records  # among the key values of a derivation
    has_cause: bool  # an event sets it apart from the passing outputs
    may_be_swayed: bool  # it merges rows, and no event accounts for it
    feeds: list[Dataflow]  # the earlier actions whose results it has through the driver
    odd: Records  # the inputs behind an odd value that no passing output has


def _is_by_influence(case: Case, shown: _Shown) -> bool:
    """Whether its inputs are only the weightiest, where the derivation leads to better ones."""
    if GUESSED in case.finding.notes:
        return not (shown.may_be_swayed and case.culprits & shown.inputs)
    is_spread = case.finding.breakdown and not (case.reproduced or case.culprits)
    return bool(is_spread) and shown.has_cause


def _note_feeds(inquiry: Inquiry, case: Case, shown: _Shown) -> None:
    """A trial keeps what the driver had in the run, so it cannot blame an input behind that."""
    finding, case.feeds, case.fed_by = case.finding, shown.feeds, shown.inputs
    inquiry.observe(finding, Evidence.SHARED_VALUE)
    if case.reproduced and not case.is_given_the_driver:
        case.is_given_the_driver = True
        finding.notes.append(GIVEN_THE_DRIVER)
    odd, others = list[Input](), shown.inputs - case.inputs
    for feed in shown.feeds:
        own = others.at(*feed.readings)
        odd += listed_inputs(feed, Usual(feed).odd_among(own))
        others -= own
    if odd:
        inquiry.observe(finding, Evidence.SUSPECT_TABLE)
        finding.inputs = [dataclasses.replace(e, role="witness") for e in (*odd, *finding.inputs)]
        finding.minimal = False
        finding.notes.append(
            "The first input is unlike the rest of its file, and went into a value that came "
            "through the driver."
        )


def _list(case: Case, inputs: Records, culprits: Records) -> None:
    """Lists the inputs that the derivation leads to, in place of those that sway the output."""
    finding, among = case.finding, inputs | culprits | case.lineage.inputs
    finding.notes = [each for each in finding.notes if each not in (GUESSED, BY_INFLUENCE)]
    finding.inputs = listed_inputs(case.dataflow, inputs - culprits, culprits, among)
    case.culprits = culprits


class _Examiner:
    def __init__(self, inquiry: Inquiry, dataflow: Dataflow) -> None:
        self._inquiry, self._program = inquiry, inquiry.program
        labels = (each.words for each in inquiry.oracles.checks if isinstance(each, Labelled))
        self._words = [text for each in labels for text in quoted(each)]
        self._locator = Locator(inquiry.program)
        self._settings = Settings(self._locator)
        self._driver = DriverValues(inquiry, dataflow, self._locator)
        self._site = functools.cache(self._find_site)

    def examine(self, finding: Finding, compared: Comparison, culprits: Records) -> _Shown:
        report = self._inquiry.report
        report.flow = report.flow or flow(self._inquiry, compared.trial, self._place)
        subjects = (*compared.failing, *compared.passing)
        feeds = self._driver.follow(
            compared.trial, [e for s in subjects for e in (*s.cells, s.row)]
        )
        events = Events(compared.trial)
        counted = events.contrast(compared.failing, compared.passing)
        behind = compared.trial.dependencies.closure(compared.failing[0].cells)
        self._suspect_operations(finding, compared, behind)
        if finding.kind == "wrong-output" and compared.failing[0].cells:
            self._suspect_gates(finding, compared)
        if (fate := compared.failing[0].fate) and fate.kind == "value-lost":
            self._suspect(finding, fate.at, dropped=1)
        for each in reversed(counted):  # so that the most telling at a place has the last word
            self._suspect_event(finding, each, compared)
        counted = [each for each in counted if each.example.kind != COMPUTED]
        worth_listing = (each for each in counted if each.example.is_anomaly or each.contrast)
        finding.events = [*filter(None, map(self._event, worth_listing))][:LISTED]
        telling = sorted(filter(_is_telling, counted), key=lambda e: not (e.is_first or e.in_value))
        cause = telling[0].example if telling else None
        deriver = Deriver(compared.trial, events, self._place, cause, culprits)
        derived = deriver.derive(compared.failing[0].cells[:DERIVED])
        inputs = self._driver.describe(Records.of(*(ref for _, ref in derived if ref)))
        for value, ref in derived:
            if ref:
                value.file, value.line = inputs[ref].source, inputs[ref].line
        finding.derivation = [value for value, _ in derived]
        if compared.is_sampled:  # its first value is then not the output's
            for root in finding.derivation[:1]:
                root.remark = "; ".join(filter(None, [compared.caveat, root.remark]))
        else:
            finding.notes += filter(None, [compared.caveat])
        return _Shown(
            Records.of(*(ref for value, ref in derived if ref and value.is_key)),
            bool(telling),
            any(map(merges, behind)) and not any(each.is_first for each in counted),
            feeds,
            _odd_inputs(telling[0], compared) if telling else Records(),
        )

    def _suspect_operations(
        self, finding: Finding, compared: Comparison, behind: list[Cell]
    ) -> None:
        dependencies, cells = compared.trial.dependencies, compared.failing[0].cells
        operations = [each for each in behind if is_operation(each)]
        examples = {_code(each.part): each for each in operations}
        evaluations = Counter(_code(each.part) for each in operations)
        altering = {_code(each.part) for each in operations if _alters(each, dependencies.of(each))}
        self._suspect_numbers(finding, behind, cells)
        if compared.failing[0].fate:  # what matters is the values that its condition read
            cells = [read for each in cells for read in dependencies.of(each)]
        born = {each: _code(birth(dependencies, each, self._words)) for each in cells}
        births = set(born.values())
        unwanted = {born[each] for each in cells if has_within(each.value, self._words)}
        for each in births - examples.keys():  # a step or a literal
            self._suspect(finding, each, feeds=1, birth=1)
        for cell in behind:
            if column := renamed_input(cell):
                is_wrong = any(is_same(cell.value, each.value) for each in cells)
                self._suspect(finding, column, feeds=1, birth=is_wrong)
        for code, (row, part) in reversed(examples.items()):
            assert isinstance(part, Expression)
            if site := self._site(part):
                values = [self._locator.describe(part, row.values)] * (part in row.values)
                operation = self._program.operation(site, 0.0, values)
                suspect(finding, operation, feeds=1, birth=code in births, alters=code in altering)
                listed = suspect(finding, operation, value_anomaly=code in unwanted)
                if evaluations[code] == 1:  # a trial has other rows, or only some of this one's
                    listed.values = values or listed.values

    def _suspect_numbers(self, finding: Finding, behind: list[Cell], wrong: Sequence[Cell]) -> None:
        """A number in a table of the script's is an input of the derivation and an operation."""
        given = (e.value for e in behind if e.row.table.node.call.method == "createDataFrame")
        values = {repr(each): each for each in given}
        listed = [(each, values[each.code]) for each in finding.operations if each.code in values]
        for value in values.values() if self._settings else ():
            if isinstance(value, int | float) and (site := self._settings.of_value(value)):
                listed.append((self._program.operation(site, 0.0), value))
        for operation, value in listed:
            is_born = any(is_same(value, each.value) for each in wrong)
            suspect(finding, operation, feeds=1, alters=1, birth=is_born)

    def _suspect_gates(self, finding: Finding, compared: Comparison) -> None:
        dependencies, (row, cells, _) = compared.trial.dependencies, compared.failing[0]
        if compared.may_be_unwanted:
            found, evidence = gates_of_row(row.row), "it let the row through"
        else:
            found = gates_of_value(dependencies, cells[0])
            evidence = "the value is an input's own, and this let its row through"
        for turn, gate in enumerate(found, 1):
            if listed := self._suspect(finding, gate, admits=1 / turn):
                listed.evidence = evidence

    def _suspect(self, finding: Finding, at: object, **features: float) -> Operation | None:
        site = self._site(at) if isinstance(at, Expression | LogicalPlan) else None
        return suspect(finding, self._program.operation(site, 0.0), **features) if site else None

    def _suspect_event(self, finding: Finding, counted: Counted, compared: Comparison) -> None:
        anomaly = "value_anomaly" if counted.in_value else "row_anomaly"
        features = (
            {anomaly: counted.coverage, "rare_anomaly": counted.contrast}
            if counted.is_first
            else {}
        )
        if features and counted.in_value and compared.failing[0].fate:
            features["dropped"] = counted.coverage  # it made the value for which rows were dropped
        at = counted.example.at
        if (features or counted.contrast) and counted.example.kind != "rare-value":
            if counted.in_value and isinstance(at, Declaration | Constant):  # they are in no cell
                wrong = [frozen(each.value) for each in compared.failing[0].cells]
                features |= {"feeds": 1, "alters": 1, "birth": frozen(counted.cell.value) in wrong}
            listed = self._suspect(finding, at, contrast=counted.contrast, **features)
            if listed and _is_telling(counted):
                listed.evidence = f"{counted.example.text}; {_counts(counted, compared.noun)}"

    def _event(self, counted: Counted) -> Event | None:
        if not (site := self._site(counted.example.at)):
            return None
        at: Operation = self._program.operation(site, 0.0)
        counts = counted.failing, counted.of_failing, counted.passing, counted.of_passing
        kind, text = counted.example.kind, counted.example.text
        return Event(kind, text, at.file, at.line, at.column, at.code, *counts)

    def _place(self, at: Expression | LogicalPlan) -> tuple[str, int]:
        site = self._site(at)
        return (self._program.relative(site.file), site.line) if site else ("", 0)

    def _find_site(self, at: Expression | LogicalPlan) -> Site | None:
        """A node of a query is named by its own words, and not by the call that has the query."""
        if isinstance(at, PythonValue):
            return self._site(at.at) if at.at else None
        if isinstance(at, Code):
            return cast(Site, at.site)
        if isinstance(at, Declaration):
            return declaration_of(self._program, at.name) or self._site(at.reader)
        if isinstance(at, Constant) and (setting := self._settings.of(at)):
            return setting
        if isinstance(at, Expression):
            own = self._locator.site(at)
            return own or (self._locator.call_site(at.location.call) if at.location else None)
        words = [at.keyword] if isinstance(at, JoinOn) and at.keyword else []
        parts = (e for e in (*words, *at.deciding) if e.location and e.location.fragment)
        own = next(filter(None, map(self._locator.site, parts)), None)
        return own if own and at.call.method == "sql" else self._locator.node_site(at)


def _code(part: object) -> object:
    """Returns the same for every evaluation of one operation."""
    return part.at if isinstance(part, PythonValue) else part


def _alters(cell: Cell, operands: list[Cell]) -> bool:
    is_as_it_was = any(is_same(each.value, cell.value) for each in operands)
    return merges(cell) or not (is_as_it_was or is_cosmetic(cell) or is_piece(cell))


def _odd_inputs(counted: Counted, compared: Comparison) -> Records:
    is_odd = counted.example.kind in OF_AN_INPUT and counted.in_value
    if not (is_odd and counted.of_passing and not counted.passing):
        return Records()
    behind = compared.trial.dependencies.closure([counted.cell])
    inputs = Records.of(*(each.row.origin for each in behind if each.row.origin))
    return inputs if len(inputs) <= MOST_ODD else Records()


def _is_telling(counted: Counted) -> bool:
    return counted.example.kind != COMPUTED and (counted.is_first or counted.contrast >= TELLING)


def _counts(counted: Counted, noun: str) -> str:
    wrong = f"{counted.failing:,} of {counted.of_failing:,} {noun}{'s' * (counted.of_failing > 1)}"
    others = f" and {counted.passing:,} of {counted.of_passing:,} others"
    return f"behind {wrong}{others * bool(counted.of_passing)}"
