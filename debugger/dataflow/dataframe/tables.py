"""The numbers of a table that is written out in the script, as operations."""

import ast
import contextlib
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any, NamedTuple

from ....analyzer.search.records import Ref
from ....rewriter.relational.places import Place, assigned
from ....rewriter.sites import Site
from ....runner.dataframe.rebuild import TERM
from ....runner.dataframe.run import FrameRun


class Cell(NamedTuple):
    term: int  # the call of `createDataFrame`
    ref: Ref
    row: dict[str, Any]
    column: str

    def holding(self, numeral: str, functions: str) -> CodeType:
        """The frame with another number here, as a trial does not read its rows again."""
        table, column = f"{TERM}{self.term}", repr(self.column)
        is_here = " & ".join(f"{table}[{k!r}].eqNullSafe({v!r})" for k, v in self.row.items())
        value = f"{functions}.when({is_here}, {numeral}).otherwise({table}[{column}])"
        return compile(f"{table}.withColumn({column}, {value})", "<cell>", "eval")


def cells(run: FrameRun, places: Mapping[int, Place]) -> Iterator[tuple[Site, Cell]]:
    for term, (module, call) in places.items():
        is_made = run.recording.terms[term].method == "createDataFrame"
        if not (is_made and isinstance(call, ast.Call) and call.args):
            continue
        source, table = run.source(term), [*assigned(module, call.args[0]), call.args[0]][0]
        with contextlib.suppress(ValueError):  # it is no literal, or the script added rows to it
            for ref, row in list(zip(source.all, _parts(table), strict=True)):
                nodes = dict(zip(source.schema.names, _parts(row), strict=True))
                values = {name: ast.literal_eval(node) for name, node in nodes.items()}
                for name in (each for each in nodes if type(values[each]) in (int, float)):
                    yield module.site(nodes[name], "value"), Cell(term, ref, values, name)


def _parts(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.List | ast.Tuple):
        raise ValueError
    return node.elts
