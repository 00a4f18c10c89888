"""Calls the function of a step or a udf again, on the values of one row."""

import ast
import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from ...logical.expressions import UdfCall
from ...logical.nodes import LogicalPlan
from ...steps import Each
from ...values import Inconclusive, canonical, copied, is_constant, users_code
from ..cells import Cell
from ..evaluations import Evaluation, Functions, Path, Tracer
from ..paths import follow, part_of, snapshot
from ..records import RecordRow, fresh
from ..tables import UNKNOWN, Row, Table, frozen, value_of


class Calls:
    """Each method returns None, or nothing, unless the call gives what the trial gave."""

    def __init__(self, tracer: Tracer | None) -> None:
        self._tracer = tracer
        self._thawed: dict[Functions, Sequence[Any]] = {}
        self.result = functools.cache(self._result)
        self.merges = functools.cache(self._merges)

    def record(self, row: Row) -> Evaluation | None:
        """Returns how a step that takes a record or a partition at a time made this row."""
        assert isinstance(row, RecordRow)
        operator = row.table.step and row.table.step.operator
        if not row.parents[0]:
            return None
        parent = row.parents[0][0]
        if isinstance(operator, Each):
            made = self.result(row.table, parent)
            if made and operator.kind == "flat":
                item = made.parts.get(row.turn) if made.parts else None
                names = {"x": _argument(parent), "y": item}
                made = item and self._evaluate(_parsed(operator.each), names, row.table.node)
            return made if made and _is_equal(made.value, row.cells[0]) else None
        for records in _alone(parent):
            items = self._of_partition(row.table, records, row.partition)
            made = next((e for e in items[::-1] if _is_equal(e.value, row.cells[0])), None)
            if made:
                return made
        return None

    def udf(self, row: Row, call: UdfCall) -> Evaluation | None:
        functions, given = row.table.functions.get(call), value_of(row, call)
        values = [value_of(row, each) for each in call.operands]
        if not (functions and self._tracer) or any(each is UNKNOWN for each in (given, *values)):
            return None
        with self._running(functions, 0) as (function,):
            pairs = zip(values, call.operands, strict=True)
            arguments = [_given(copied(v), Cell(row, e)) for v, e in pairs]
            made = self._tracer.call(function, arguments, row.table.node)
            return made if _is_converted(made.value, given) else None
        return None

    def _result(self, table: Table, parent: Row) -> Evaluation | None:
        """Returns what an element-wise step's function gives, which for a flatMap is a list."""
        each = table.step and table.step.operator
        assert isinstance(each, Each) and isinstance(parent, RecordRow)
        template, names = _parsed(each.template), {"x": _argument(parent)}
        if not (functions := table.functions.get(None)):
            made = self._evaluate(template, names, table.node)
            if each.kind == "flat":
                items = enumerate(made.value)
                made.parts = {at: Evaluation(e, e, origin=(made, (at,))) for at, e in items}
                made.origin = None
            return made
        if self._tracer:
            with self._running(functions, parent.partition) as (function,):
                return self._evaluate(template, names, table.node, function, each.kind == "flat")
        return None

    def _of_partition(self, table: Table, rows: list[Row], partition: int) -> list[Evaluation]:
        if self._tracer and (functions := table.functions.get(None)):
            with self._running(functions, partition) as (function,):
                given = [_argument(each) for each in rows]
                held = [each.held for each in given]
                records = Evaluation(iter(held), held, operands=given, parts=dict(enumerate(given)))
                own = functools.partial(function, partition)
                return list(self._tracer.items(own, [records], table.node).operands)
        return []

    def _merges(self, row: Row, within: Path) -> tuple[Evaluation, ...]:
        """Returns the value that a fold began with, then the operands and result of its last call.

        With one member, there is only the first.
        """
        assert isinstance(row, RecordRow)
        tracer, functions, node = self._tracer, row.table.functions.get(None), row.table.node
        if not (tracer and functions and row.parents[0]):
            return ()
        with self._running(functions, row.partition) as thawed:
            if len(thawed) != 2:
                return ()
            (create, merge), (first, *others) = thawed, row.parents[0]
            began = _member(first, within)
            found = [tracer.call(create, [began], node) if create else began]
            if others:
                with users_code():
                    held = follow(fresh(first), within)
                    held = create(held) if create else held
                    for each in others[:-1]:
                        held = merge(held, follow(fresh(each), within))
                so_far = _given(held, text="merged so far")
                found += [so_far, _member(others[-1], within)]
                found.append(tracer.call(merge, found[1:], node))
            is_same = _is_equal(found[-1].value, follow(row.cells[0], within))
            return tuple(found) if is_same else ()
        return ()

    def functions(self, table: Table) -> Sequence[Any]:
        """Returns those of a step, if any has been called."""
        return self._thawed.get(table.functions[None], ()) if table.functions else ()

    def _evaluate(
        self,
        template: ast.expr,
        names: dict[str, Any],
        at: LogicalPlan,
        function: Any = None,
        is_flat: bool = False,
    ) -> Evaluation:
        """Evaluates one of the few forms in which the RDD API is written."""
        match template:
            case ast.Name(name):
                named: Evaluation = names[name]
                return named
            case ast.Tuple(items):
                parts = [self._evaluate(each, names, at, function) for each in items]
                held, value = (tuple(getattr(e, of) for e in parts) for of in ("held", "value"))
                return Evaluation(held, value, operands=parts, parts=dict(enumerate(parts)))
            case ast.Subscript(ast.Name() | ast.Subscript() as inner, ast.Constant(int(index))):
                whole = self._evaluate(inner, names, at)
                if (part := part_of(whole.held, index)) is not UNKNOWN:
                    return Evaluation(part, part_of(whole.value, index), origin=(whole, (index,)))
            case ast.Call(ast.Name("f"), [inner]):
                assert self._tracer
                given = self._evaluate(inner, names, at)
                if getattr(function, "__name__", "") == "ResultIterable":  # it only wraps a list
                    return Evaluation(
                        function(given.held), function(given.value), origin=(given, ())
                    )
                return (self._tracer.items if is_flat else self._tracer.call)(function, [given], at)
        with users_code():
            value = eval(text := ast.unparse(template), {"x": names["x"].held})
        operands = [] if isinstance(template, ast.Constant) else [names["x"]]
        return Evaluation(value, value, at, text, operands)

    @contextlib.contextmanager
    def _running(self, functions: Functions, partition: int) -> Iterator[Sequence[Any]]:
        """Leaves the block early if the user's code raises."""
        tracer = self._tracer
        assert tracer
        with tracer, functions.running(tracer.adapt, partition), contextlib.suppress(Inconclusive):
            if functions not in self._thawed:
                self._thawed[functions] = functions.thaw(tracer.adapt)
            yield self._thawed[functions]


@functools.cache
def _parsed(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def _given(held: Any, source: Cell | None = None, text: str = "") -> Evaluation:
    return Evaluation(held, snapshot(held), text=text, kind="argument", source=source)


def _argument(row: Row) -> Evaluation:
    return _given(fresh(row), Cell(row, 0))


def _member(row: Row, within: Path) -> Evaluation:
    return _given(follow(fresh(row), within), text="the next value")


def _alone(row: Row) -> Iterator[list[Row]]:
    """Yields it alone, and then after the first of its partition, which may be a header."""
    assert isinstance(row, RecordRow)
    yield [row]
    rows = (each for each in row.table.rows if isinstance(each, RecordRow))
    if (first := next(each for each in rows if each.partition == row.partition)) is not row:
        yield [first, row]


def _is_equal(one: Any, other: Any) -> bool:
    if is_constant(one) and is_constant(other) and one == other:
        return True
    try:
        return canonical(one) == canonical(other)
    except Inconclusive:
        return False


def _is_converted(result: Any, given: Any) -> bool:
    """Returns whether Spark's value is that result in the udf's type, or null for want of one."""
    if isinstance(result, float) and isinstance(given, float) and result == result:
        return math.isclose(result, given, rel_tol=1e-6)
    if isinstance(result, dict) and hasattr(given, "asDict"):
        given = given.asDict()
    return given is None or frozen(result) == frozen(given) or str(result) == given
