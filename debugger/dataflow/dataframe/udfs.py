"""Lets a derivation go on inside the udfs that take one row at a time."""

import functools
from typing import Any

from ....analyzer.closures import Adapter
from ....analyzer.evidence.tables import Table
from ....analyzer.logical.expressions import Expression, UdfCall
from ....runner.dataframe.run import FrameRun
from ....runner.dataframe.udfs import ROW_BY_ROW, Udf
from ..functions import ReplayedFunctions


def with_udfs(outputs: Table, run: FrameRun) -> Table:
    """Gives the function of each call of a udf to the tables on whose rows it may be evaluated."""
    functions: dict[Expression | None, ReplayedFunctions] = {}
    for table in outputs.walk():
        table.functions = functions
        for call in (each for root in table.node.expressions for each in root.walk()):
            if isinstance(call, UdfCall) and call.location:
                udf = run.udf(call.location.call.arguments[0].id)
                if udf.kind in ROW_BY_ROW and not call.location.call.keywords:
                    functions[call] = ReplayedFunctions(functools.partial(_thaw, udf))
    return outputs


def _thaw(udf: Udf, adapt: Adapter) -> list[Any]:
    return [udf.function(adapt)]
