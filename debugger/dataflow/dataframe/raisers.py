"""Names the expression that Spark raised an error in."""

from collections.abc import Iterator

from ....analyzer.findings import Operation
from ....analyzer.logical.expressions import Expression, FunctionCall, When
from ....rewriter.relational.locating import Values
from ....runner.dataframe.terms import QueryError
from .evaluation import GRAINS
from .operations import FrameOperations
from .trial import FrameTrial

_BY_ERROR = {  # the functions that can raise it
    "DIVIDE_BY_ZERO": ("/", "intdiv"),
    "REMAINDER_BY_ZERO": ("%", "mod", "pmod"),
    "INVALID_ARRAY_INDEX": ("item", "getItem", "element_at"),
}


def raiser(
    operations: FrameOperations, trial: FrameTrial, complaint: QueryError
) -> Operation | None:
    """The last step of the plan is the one that raises. For SQL, Spark's message has the text."""
    locator, plan = operations.locator, operations.plan
    suspects = [*_nulls(operations, trial, complaint)]
    written = (each for node in plan.walk() for root in node.expressions for each in root.walk())
    named = [each for each in written if complaint.fragment and _text(each) == complaint.fragment]
    suspects = (
        [each for each in suspects if each[0] in named] or [(e, {}) for e in named] or suspects
    )
    for expression, values in suspects:
        if site := locator.site(expression):
            operands = {each: values[each] for each in expression.operands if each in values}
            described = [locator.describe(expression, operands)] if values else []
            return locator.program.operation(site, 1.0, described, "raised it")
    site = locator.node_site(plan)
    return locator.program.operation(site, 1.0, [], "raised it") if site else None


def _nulls(
    operations: FrameOperations, trial: FrameTrial, complaint: QueryError
) -> Iterator[tuple[Expression, Values]]:
    """What raised is null in a replay that goes on, and its operands are not."""
    functions = _BY_ERROR.get(complaint.error)
    nodes = (each for each in operations.plan.walk() if each.step == operations.plan.step)
    for node, grain in ((node, grain) for node in nodes for grain in GRAINS):
        for values in operations.evaluator.values(trial, node, grain) or ():
            ran = {each for root in node.expressions for each in _evaluated(root, values)}
            for call in (each for each in values if values[each] is None and each in ran):
                may_raise = isinstance(call, FunctionCall) and call.function in (
                    functions or [call.function]
                )
                if may_raise and None not in (values[e] for e in call.operands if e in values):
                    yield call, values


def _evaluated(expression: Expression, values: Values) -> Iterator[Expression]:
    """Yields its parts, but for the branches that these values rule out."""
    yield expression
    for operand in expression.operands:
        if not isinstance(operand, When) or len(operand.operands) == 1:
            yield from _evaluated(operand, values)
            continue
        condition, result = operand.operands
        yield from _evaluated(condition, values)
        yield from _evaluated(result, values) if values.get(condition, True) else ()
        if values.get(condition):
            return


def _text(expression: Expression) -> str:
    at = expression.location
    return at.fragment.text if at and at.fragment else ""
