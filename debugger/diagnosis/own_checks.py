"""Takes the check that a job failed as the oracle, when the user gives none."""

import dataclasses
from collections.abc import Iterator

from ...analyzer.errors import Refusal
from ...analyzer.logical.nodes import Filter, Limit, LogicalPlan, OrderBy, Project
from ...analyzer.logical.printing import as_condition
from ...analyzer.oracles.checks import Holds, Labelled, Predicate
from ...analyzer.oracles.oracles import Oracles
from ..dataflow.opening import dataflow_of
from ..failed_checks import failed_check
from ..options import ChosenRows
from .inquiry import Inquiry
from .judgement import judge_outputs


def adopt_own_check(inquiry: Inquiry) -> None:
    run, options = inquiry.run, inquiry.options
    if inquiry.oracles.given or options.at or not (check := failed_check(run.folder)):
        return
    if check.expected:
        rows, oracles = ChosenRows(check.action), Oracles((check.expected,))
    elif not (found := _of_forbidden_rows(inquiry, check.action)):
        return
    else:
        rows, oracles = found
    is_told = not isinstance(oracles.checks[0], Labelled)  # what is wrong with those rows
    mutation = options.mutation and is_told
    inquiry.options = dataclasses.replace(options, rows=rows, mutation=mutation)
    inquiry.oracles = oracles
    inquiry.report.notes.append(f"These rows failed the job's own check at {check.place}.")


def _of_forbidden_rows(inquiry: Inquiry, index: int) -> tuple[ChosenRows, Oracles] | None:
    """If a filter picked them, its condition judges the rows before it, of which some pass."""
    run, action = inquiry.run, inquiry.run.record.actions[index]
    forbidden = dataflow_of(run, action.stage)
    if not forbidden.records(action.step):
        return None
    node, back = forbidden.plan, 1
    while _only_shows(node):
        node, back = node.inputs[0], back + 1
    if isinstance(node, Filter) and _is_a_step(node):
        before, count = (
            dataflow_of(run, action.stage, node.inputs[0].step),
            len(forbidden.records(node.step)),
        )
        for oracles in _negations(node):
            try:
                if len(judge_outputs(before, oracles).failing) == count:
                    return ChosenRows(index, back), oracles
            except Refusal:  # it has a udf, or a function that only Spark evaluates
                break
    every = Predicate.parse("check", _always, "the job's check")
    return ChosenRows(index), Oracles((Labelled(every, is_choice=True),))


def _only_shows(node: LogicalPlan) -> bool:
    is_plain = isinstance(node, Limit | OrderBy) or (
        isinstance(node, Project) and not node.deciding
    )
    return is_plain and _is_a_step(node)


def _is_a_step(node: LogicalPlan) -> bool:
    """Whether the script made it by a call of its own, and not as part of a query or a read."""
    return bool(node.invocation and node.invocation.span) and node.call.method != "sql"


def _negations(node: Filter) -> Iterator[Oracles]:
    """Yields the plainer first, which is the same as the other unless the condition is null."""
    condition = as_condition(node.condition)
    for text in f"NOT ({condition})", f"NOT coalesce({condition}, false)":
        try:
            yield Oracles((Holds(Predicate.parse("the check", text)),))
        except Refusal:
            return


def _always(_: object) -> bool:
    return True
