"""Names the Column expression, or the piece of SQL, that Spark raised an error in."""

from collections.abc import Iterator

from ....analyzer.findings import Operation
from ....rewriter.sites import Site
from ....runner.dataframe.terms import Complaint
from .columns import Columns
from .trees import Fragment
from .trial import FrameTrial

_READING = ("col", "column", "lit", "expr", "alias", "__getattr__", "when", "otherwise")
_BY_ERROR = {  # the calls that can raise it
    "DIVIDE_BY_ZERO": ("div",),
    "REMAINDER_BY_ZERO": ("mod",),
    "INVALID_ARRAY_INDEX": ("getitem", "element_at"),
}


def raiser(columns: Columns, trial: FrameTrial, complaint: Complaint) -> Operation | None:
    found = [*_in_sql(columns, trial, complaint), *_in_columns(columns, trial, complaint)]
    step = columns.terms[trial.term]
    if not found and step.id in columns.places:
        found = [(columns.site_of_step(step), [])]
    return next((columns.program.operation(s, 1.0, v, "raised it") for s, v in found), None)


def _in_sql(
    columns: Columns, trial: FrameTrial, complaint: Complaint
) -> Iterator[tuple[Site, list[str]]]:
    """Spark's message has the text."""
    if not (text := complaint.fragment):
        return
    for root, values in columns.texts.rows(trial):
        for tree in root.within():
            is_it = tree.fragment and tree.fragment.text == text and values.get(tree) is None
            if is_it and (site := columns.texts.site(tree.fragment)):
                known = {each: value for each, value in values.items() if each is not tree}
                yield site, [tree.describe(known, text)]
    if site := columns.texts.site(Fragment(text, 0, len(text))):
        yield site, []


def _in_columns(
    columns: Columns, trial: FrameTrial, complaint: Complaint
) -> Iterator[tuple[Site, list[str]]]:
    """What raised is null in a replay that goes on, and its operands are not."""
    step, methods = columns.terms[trial.term], _BY_ERROR.get(complaint.error, ("",))
    for values in columns.conditions(trial, step):
        for id, value in values.items():
            term = columns.terms[id]
            operands = [values[each] for each in term.uses if each in values]
            may_raise = term.method not in _READING and bool(operands or term.owner)
            may_raise = may_raise and any(each in term.method.lower() for each in methods)
            if may_raise and value is None and None not in operands and id in columns.places:
                known = {each: values[each] for each in values if each != id}
                yield columns.site(id), [columns.describe(id, known)]
