"""Makes a predicate of the SQL or the Column that a question about a frame is given."""

import ast
import builtins
import contextlib
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame

from ...analyzer.errors import Refusal
from ...analyzer.evidence.tables import frozen
from ...analyzer.logical.columns import ColumnLifter
from ...analyzer.logical.expressions import Expression, Field, Location, Reference
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import Scan
from ...analyzer.logical.printing import as_condition
from ...analyzer.oracles.checks import Predicate
from ...analyzer.oracles.sql.evaluation import condition as compiled
from ...analyzer.oracles.sql.parsing import parse_condition
from ...analyzer.oracles.sql.values import SqlError
from ...runner.dataframe.freezing import thaw
from ...runner.dataframe.recorder import TAG, unrecorded
from .recording import recorder

MOST_CHOSEN = 100_000  # rows that Spark picks for a condition which we cannot evaluate


def predicate_of(asker: str, frame: DataFrame, condition: Any) -> Predicate:
    """Replays give rows that the frame never had, so the condition is evaluated here if it can."""
    if not isinstance(condition, Column) and callable(condition):
        return Predicate.parse(asker, condition)
    if not isinstance(condition, str | Column):
        raise Refusal(f"{asker} takes a SQL condition or a Column, not {condition!r}.")
    with unrecorded():
        try:
            (chosen := frame.where(condition)).schema  # noqa: B018 - Connect analyses it only now
        except AnalysisException as error:
            if isinstance(condition, str) and _is_python(condition, frame.columns):
                return Predicate.parse(asker, condition)
            said = str(error).strip().partition("\n")[0].partition("SQLSTATE")[0].strip()
            raise Refusal(f"Spark cannot apply the condition of {asker}: {said}") from None
        text = condition.strip() if isinstance(condition, str) else _as_sql(frame, condition)
        with contextlib.suppress(SyntaxError, SqlError, AnalysisException):
            frame.toDF(*frame.columns).where(text).schema  # noqa: B018 - it names no alias
            compiled(tree := parse_condition(text))
            return Predicate(asker, text, sql=tree)
        if asker == "why_not":
            raise Refusal(
                "why_not cannot look for a row by this condition. "
                "Compare columns with constants, as in \"city = 'Oslo'\"."
            )
        rows = chosen.take(MOST_CHOSEN + 1)
    if len(rows) > MOST_CHOSEN:
        raise Refusal(f"The condition picks over {MOST_CHOSEN:,} rows. Narrow it, or simplify it.")
    wrong = set(map(frozen, rows))
    name = condition if isinstance(condition, str) else "your condition"
    return Predicate.parse(asker, lambda row: frozen(row) in wrong, name)


def _is_python(text: str, columns: list[str]) -> bool:
    """Whether it is an expression as for `--wrong`, which SQL could not be."""
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        return False
    names = [each for each in ast.walk(tree) if isinstance(each, ast.Name)]
    known = {*columns, *dir(builtins), "record", "key", "value", "math"}
    known |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
    return all(each.id in known for each in names)


def _as_sql(frame: DataFrame, column: Column) -> str:
    """Returns text that is no SQL if some call that made the column was not recorded."""
    if TAG not in vars(column):
        return ""
    terms, schema = recorder().recording.terms, tuple(map(Field, frame.columns))

    def invocation(id: int) -> Invocation:
        term = terms[id]
        given = thaw(term.arguments, invocation) if term.kind == "column" and term.arguments else ()
        return Invocation(id, term.kind, term.call, term.owner, None, *given)

    def unread(text: str, at: Location) -> Expression:
        return Reference("")

    root = invocation(vars(column)[TAG][1])
    scan = Scan(step=0, call=root.call, schema=schema)
    return as_condition(ColumnLifter(schema, lambda _: scan, unread).value(root, root))
