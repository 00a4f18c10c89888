"""Judges the script's actions, until one of them fails."""

import dataclasses
import functools
from collections.abc import Sequence

from ...analyzer.cells import Line, is_of_notebook, line_of
from ...analyzer.errors import Refusal
from ...analyzer.oracles.columns import find_column, no_such_column
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.budget import Budget
from ...analyzer.search.records import Records
from ...runner.store.record import ActionRecord
from ..dataflow.opening import dataflow_of
from ..dataflow.protocol import Crashed, Dataflow
from ..dataflow.scans import judgeable_shapes
from ..summary import relative
from .actions import chosen_action, is_preview, is_save, judged_action, other_actions
from .agreement import check_agreement, checked_columns
from .crashes import explain_latent_crash
from .inquiry import Inquiry
from .judgement import Judgement, Misjudged, judge_outputs

LISTED = 5  # actions in a sentence


def choose_dataflow(inquiry: Inquiry) -> None:
    if action := chosen_action(inquiry.run.record, inquiry.options):
        inquiry.dataflow = _dataflow(inquiry, action)


def judge(inquiry: Inquiry) -> None:
    """Judges the one action that the options name."""
    if not (action := chosen_action(inquiry.run.record, inquiry.options)):
        return
    with inquiry.timed("inputs"):
        try:
            _adopt(inquiry, *_judged(inquiry, action, inquiry.oracles))
        except Crashed as crashed:
            explain_latent_crash(inquiry, action.stage, crashed)
    inquiry.budget = Budget(inquiry.allowance)  # judging a large output can be a job itself


def judge_all(inquiry: Inquiry) -> None:
    """Judges the outputs, and spells `options.column` as they do, or refuses it."""
    _judge_fitting(inquiry)
    _note_unapplied(inquiry)
    name, names = inquiry.options.column, inquiry.judgement.columns
    if name is not None and names:
        if (column := find_column(name, names)) is None:
            raise Refusal(no_such_column(name, names))
        inquiry.options = dataclasses.replace(inquiry.options, column=column)


def _note_unapplied(inquiry: Inquiry) -> None:
    """An action that crashed has no outputs, and the user's checks must not pass unmentioned."""
    crashed = [each for each in inquiry.run.record.actions[-1:] if not each.finished]
    if crashed and inquiry.oracles.given and not inquiry.dataflow:
        inquiry.report.checks = inquiry.oracles.words
        inquiry.report.unchecked.append(
            f"{'; '.join(inquiry.oracles.words)}, as {_named(inquiry, crashed[0])} crashed and "
            "gave no outputs. Mend the crash, or run the job with --on-crash skip, and ask again."
        )


def _judge_fitting(inquiry: Inquiry) -> None:
    """Without `--at`, every action that the oracles fit is judged, until one fails."""
    record = inquiry.run.record
    if inquiry.options.at is not None or inquiry.options.rows:
        judge(inquiry)
        return
    last, misfits = _judge_last_that_fits(inquiry)
    is_wrong = inquiry.report.findings or inquiry.judgement.failing or inquiry.judgement.absent
    if last is None or record.crashes or record.status:
        return
    with inquiry.timed("inputs"):
        others = _Others(inquiry, last, misfits)
        if is_wrong:
            others.note_failing_saves(other_actions(record, last))
        else:
            others.judge()
    inquiry.budget = Budget(inquiry.allowance)


def _judge_last_that_fits(inquiry: Inquiry) -> tuple[ActionRecord | None, list[ActionRecord]]:
    """Also returns the later actions, none of whose outputs the oracles can judge."""
    record, options = inquiry.run.record, inquiry.options
    if not (last := judged_action(record, None)):
        return None, []
    others = (each for each in other_actions(record, last) if each.kind == "records")
    actions = [
        last,
        *(each for each in others if judged_action(record, _line(inquiry, each)) is each),
    ]
    refusals: list[Refusal] = []
    for index, action in enumerate(actions):
        file = action.call.file  # whatever a notebook shows may be the result that is meant
        is_result = is_of_notebook(file, record.sources.get(file, ""))
        if index and is_preview(record, action, last) and not is_result:
            continue
        if index:
            inquiry.options = dataclasses.replace(options, at=_line(inquiry, action))
        try:
            judge(inquiry)
            return action, actions[:index]
        except Misjudged as refusal:
            if len(actions) == 1 or _shapes(
                dataflow_of(inquiry.run, action.stage), inquiry.oracles
            ):
                raise
            refusals.append(refusal)
    raise refusals[0]


@dataclasses.dataclass
class _Others:
    """Judges the other actions, once the last has passed."""

    inquiry: Inquiry
    first: ActionRecord  # that was judged
    misfits: list[ActionRecord]

    def judge(self) -> None:
        inquiry, record = self.inquiry, self.inquiry.run.record
        left, late = [], []
        actions = other_actions(record, self.first)
        for turn, action in enumerate(actions, 1):
            if action in self.misfits or not self._may_fit(action):
                left.append(action)
            elif inquiry.budget.spent:
                late.append(action)
            else:
                try:
                    if not self._fits(action):
                        left.append(action)
                    elif self._diagnoses(action):
                        self.note_failing_saves(actions[turn:])
                        return
                except Refusal as refusal:
                    inquiry.report.unchecked.append(f"{_named(inquiry, action)}. {refusal}")
        if late:
            inquiry.report.unchecked.append(
                f"{self._listed(late)}. Judging stopped because {inquiry.budget.reason}."
            )
        inquiry.report.unjudged = list(dict.fromkeys(_named(inquiry, each) for each in left[::-1]))

    def note_failing_saves(self, actions: Sequence[ActionRecord]) -> None:
        """One action is diagnosed. Of the job's other tables, the report says which fail too."""
        inquiry = self.inquiry
        saves = (each for each in actions if is_save(each) and each not in self.misfits)
        for action in filter(self._may_fit, saves) if self._oracles.given else ():
            name = _named(inquiry, action)
            try:
                if inquiry.budget.spent:
                    inquiry.report.notes.append(f"{name} was not judged: {inquiry.budget.reason}.")
                elif self._fits(action):
                    _, judgement = _judged(inquiry, action, self._oracles)
                    if count := len(judgement.failing):
                        line = _line(inquiry, action)
                        inquiry.report.notes.append(
                            f"{name} also has outputs that fail: {count:,} of "
                            f"{judgement.judged:,}. Diagnose them with --at {line}."
                        )
            except Refusal as refusal:
                inquiry.report.notes.append(f"{name} was not judged. {refusal}")

    @functools.cached_property
    def _oracles(self) -> Oracles:
        """The oracles for other actions. Expected and missing outputs belong to one alone."""
        given = self.inquiry.oracles
        return Oracles(tuple(each for each in given.checks if each is not given.expected))

    def _may_fit(self, action: ActionRecord) -> bool:
        """Infinity is usual in a loop's earlier rounds, as for a distance not yet known."""
        if action.kind != "records" or is_preview(self.inquiry.run.record, action, self.first):
            return False
        return bool(self._oracles.checks) and (self._oracles.given or not self._is_round(action))

    def _fits(self, action: ActionRecord) -> bool:
        """A test such as `len(value) == 2` gives an answer on much that it was not meant for."""
        if not self._oracles.given:
            return True
        delivered = self.inquiry.run.delivered(action.stage).values()
        if (names := next((each.names for each in delivered), ())) and self._own_columns - {*names}:
            return False
        if names and self._own_columns:
            return True
        shapes = _shapes(dataflow_of(self.inquiry.run, action.stage), self._oracles)
        return bool(shapes and (not self._own_shapes or shapes & self._own_shapes))

    @functools.cached_property
    def _own_columns(self) -> set[str]:
        """The columns of the judged outputs that the checks read."""
        delivered = self.inquiry.run.delivered(self.first.stage).values()
        return checked_columns(self._oracles, next((each.names for each in delivered), ())) or set()

    @functools.cached_property
    def _own_shapes(self) -> set[str]:
        assert self.inquiry.dataflow
        return _shapes(self.inquiry.dataflow, self._oracles)

    def _diagnoses(self, action: ActionRecord) -> bool:
        """Judges it, and makes it the dataflow of the diagnosis if it fails."""
        inquiry, report = self.inquiry, self.inquiry.report
        dataflow, judgement = _judged(inquiry, action, self._oracles)
        if not judgement.failing:
            report.judged = (report.judged or 0) + judgement.judged
            return False
        if self._is_round(action):
            _, output = next(iter(judgement.examples.values()))
            report.unchecked.append(
                f"In an earlier round of {_named(inquiry, action)}, {output.text} "
                f"{output.complaint}. End the loop there to diagnose it, or give "
                f"--at {_line(inquiry, action)} if only the last round counts."
            )
            return True
        # A repaired script is judged at a line, which stands for the last action there.
        is_named = judged_action(inquiry.run.record, _line(inquiry, action)) is action
        rerun = inquiry.options.rerun and is_named
        inquiry.options = dataclasses.replace(
            inquiry.options, at=_line(inquiry, action), rerun=rerun
        )
        inquiry.oracles = self._oracles
        _adopt(inquiry, dataflow, judgement)
        report.notes.append(f"These are the outputs of {_named(inquiry, action)}.")
        return True

    def _is_round(self, action: ActionRecord) -> bool:
        """Returns whether a later action at its line returns or shows what the same call made."""
        record = self.inquiry.run.record
        last = judged_action(record, _line(self.inquiry, action))
        if last is None or last is action or is_save(action):
            return False
        calls = (record.steps[each.step].call for each in (action, last))
        return len({(call.file, call.line, call.column) for call in calls}) == 1

    def _listed(self, actions: Sequence[ActionRecord]) -> str:
        names = list(dict.fromkeys(_named(self.inquiry, each) for each in actions[::-1]))
        more = [f"and {len(names) - LISTED:,} more"] * (len(names) > LISTED)
        return ", ".join(names[:LISTED] + more)


def _dataflow(inquiry: Inquiry, action: ActionRecord) -> Dataflow:
    return dataflow_of(inquiry.run, action.stage, action.step if inquiry.options.rows else None)


def _judged(inquiry: Inquiry, action: ActionRecord, oracles: Oracles) -> tuple[Dataflow, Judgement]:
    run, dataflow = inquiry.run, _dataflow(inquiry, action)
    delivered = run.delivered(action.stage) if action in run.record.actions else {}
    judgement = judge_outputs(dataflow, oracles, next(iter(delivered.values()), None))
    name, is_ordered = _named(inquiry, action), dataflow.is_ordered
    inquiry.report.actions += {name}.difference(inquiry.report.actions)
    check_agreement(inquiry.report, name, delivered, judgement.delivered, oracles, is_ordered)
    return dataflow, judgement


def _adopt(inquiry: Inquiry, dataflow: Dataflow, judgement: Judgement) -> None:
    inquiry.dataflow, inquiry.judgement = dataflow, judgement
    if not inquiry.oracles.missing:  # an absent output says nothing of which column is wrong
        failing, names = Records() if judgement.absent else judgement.failing, judgement.columns
        column = find_column(inquiry.options.column or "", names)
        dataflow.focus(inquiry.oracles.checks, failing, names, column)
    report = inquiry.report
    report.checks, report.judged = inquiry.oracles.words, judgement.judged
    report.notes += judgement.notes


def _line(inquiry: Inquiry, action: ActionRecord) -> Line:
    return line_of(inquiry.run.record.script, action.call)


def _named(inquiry: Inquiry, action: ActionRecord) -> str:
    call = action.call
    return f"{call.method} at {relative(inquiry.run.record, call.file)}:{call.line}"


def _shapes(dataflow: Dataflow, oracles: Oracles) -> set[str]:
    """Returns the shapes of the first outputs that the checks can judge."""
    found = dataflow.scan(functools.partial(judgeable_shapes, oracles.checks))
    return set().union(*found.values())
