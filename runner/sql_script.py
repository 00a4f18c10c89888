"""Makes a file of SQL statements a job."""

import ast
import re
from collections.abc import Sequence
from types import CodeType

from ..analyzer.errors import Refusal
from ..analyzer.sources import statements
from .effects.sql import written_query
from .sources import BOM

SHOWN = 1000  # rows of a query

_START = "from pyspark.sql import SparkSession; spark = SparkSession.builder.getOrCreate()"
_QUERY = re.compile(r"[\s(]*(SELECT|WITH|FROM|VALUES|TABLE)\b", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(?:hivevar:)?([\w.]+)\}")


def compile_sql(source: str, path: str, arguments: Sequence[str]) -> CodeType:
    """Returns Python that runs each statement, at that statement's own place in the file."""
    if odd := [each for each in arguments if "=" not in each]:
        raise Refusal(f"A SQL file takes NAME=VALUE for each ${{NAME}}, and not {odd[0]!r}.")
    values = dict(each.split("=", 1) for each in arguments)
    source, body = source.removeprefix(BOM), ast.parse(_START).body
    for start, end in statements(source):
        sql = _VARIABLE.sub(lambda name: values.get(name[1], name[0]), source[start:end])
        *earlier, own = re.split(r"\r\n?|\n", source[:start])
        padded = "\n" * len(earlier) + " " * len(own) + sql  # for the places in Spark's errors
        shown = f".show({SHOWN}, False)" if _QUERY.match(sql) and not written_query(sql) else ""
        [call] = ast.parse(f"spark.sql({padded!r}){shown}").body
        line, column = len(earlier) + 1, len(own.encode())
        for node in ast.walk(call):
            width = len(getattr(node, "attr", " "))
            vars(node).update(
                lineno=line, end_lineno=line, col_offset=column, end_col_offset=column + width
            )
        body.append(call)
    return compile(ast.Module(body, []), path, "exec", dont_inherit=True)
