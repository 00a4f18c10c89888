"""Any step that no operator knows. Its Columns are still lifted."""

from ..calls import FrameCall
from ..invocations import Invocation
from ..nodes import PythonMap, Unknown
from ..schemas import unknown_schema

_PYTHON = ("mapInPandas", "mapInArrow", "applyInPandas", "applyInArrow", "apply")


def lift(call: FrameCall) -> Unknown:
    given = (each for each in call.given if isinstance(each, Invocation) and each.kind == "column")
    schema = unknown_schema(call.invocation.columns or (), call.visible)
    kind = PythonMap if call.method in _PYTHON else Unknown
    return call.node(kind, call.columns(given), schema=schema)
