"""Makes a file of SQL statements a job."""

import ast
import re
from collections.abc import Sequence
from types import CodeType

from ..analyzer.errors import Refusal
from ..analyzer.magics import place_of
from ..analyzer.sources import statements
from .sources import BOM

SHOWN = 1000  # rows of a query

_START = "from pyspark.sql import SparkSession; spark = SparkSession.builder.getOrCreate()"
_QUERY = re.compile(r"[\s(]*(SELECT|WITH|FROM|VALUES|TABLE)\b", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{(?:hivevar:)?([\w.]+)\}")


def compile_sql(source: str, path: str, arguments: Sequence[str]) -> CodeType:
    """Returns Python that runs each statement, at that statement's own place in the file."""
    if odd := [each for each in arguments if "=" not in each]:
        raise Refusal(f"A SQL file takes NAME=VALUE for each ${{NAME}}, and not {odd[0]!r}.")
    values = dict(each.split("=", 1) for each in arguments)
    source, body = source.removeprefix(BOM), ast.parse(_START).body
    for start, end in statements(source):
        sql = VARIABLE.sub(lambda name: values.get(name[1], name[0]), source[start:end])
        place, shown = place_of(source, start), f".show({SHOWN}, False)" * is_shown(sql)
        body += placed(f"spark.sql({padded(sql, *place)!r}){shown}", *place)
    return compile(ast.Module(body, []), path, "exec", dont_inherit=True)


def is_shown(sql: str) -> bool:
    from .effects.sql import written_query  # which imports sqlglot

    return bool(_QUERY.match(sql)) and not written_query(sql)


def padded(sql: str, line: int, column: int) -> str:
    """Moves a statement to its place in the file, which Spark's errors then name."""
    return "\n" * (line - 1) + " " * column + sql


def placed(code: str, line: int, column: int) -> list[ast.stmt]:
    """Parses code of ours, all of which is to count as standing at that place."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        width = len(getattr(node, "attr", " "))
        vars(node).update(
            lineno=line, end_lineno=line, col_offset=column, end_col_offset=column + width
        )
    return tree.body
