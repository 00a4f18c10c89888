"""Lifts a script's DataFrame calls with no Spark: stand-ins record them, and know no schema.

    lifted = lift('sales.where(F.col("qty") > 1)')

A script has `spark`, `F`, `Window`, and the frames and views of `TABLES`. Its last line is a frame.
"""

import ast
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass, replace

from bigdebug.analyzer.logical.frames import lift_frame
from bigdebug.analyzer.logical.invocations import CodeSpan, Invocation
from bigdebug.analyzer.logical.lineage import bearing_on
from bigdebug.analyzer.logical.nodes import LogicalPlan
from bigdebug.analyzer.logical.types import DataType
from bigdebug.analyzer.steps import Call
from bigdebug.rewriter.program import Program
from bigdebug.rewriter.relational.clues import Clues
from bigdebug.rewriter.relational.locating import Locator
from bigdebug.rewriter.relational.targets import Targets
from bigdebug.runner.surface.calls import positions_of

FILE = "/job/job.py"
TABLES = {
    "sales": "id long, region string, product string, qty long, price double",
    "products": "product string, kind string, weight long",
}
IMPORT = "from pyspark.sql import functions as F\n"
VALUES = {"qty": [5, None], "price": [2, 3], "region": ["east", "East ", "west"], "id": [1, 2]}
OPERATORS = "add radd sub rsub mul rmul truediv eq ne lt le gt ge and or invert neg getitem"


@dataclass
class Lifted:
    plan: LogicalPlan
    program: Program


class StandIn:
    def __init__(self, recording, invocation=None, owner="", kind="column"):
        self._recording, self._invocation, self._owner = recording, invocation, owner
        self._kind = invocation.kind if invocation else kind

    def __getattr__(self, method):
        return lambda *arguments, **keywords: self._call(method, arguments, keywords)

    def _call(self, method, arguments, keywords):
        kind = self._kind
        if method.startswith("group") or method == "pivot":
            kind = "part"
        elif method in ("agg", "count", "sum") and kind == "part":
            kind = "frame"
        elif method == "__getitem__":
            kind = "column"
        receiver = () if self._owner else (self,)
        return self._recording.note(kind, self._owner, method, (*receiver, *arguments), keywords)


for name in map("__{}__".format, OPERATORS.split()):
    setattr(StandIn, name, lambda self, *given, name=name: self._call(name, given, {}))


class Recording:
    def __init__(self):
        self.invocations, self.plans, self.views = [], {}, {}

    def note(self, kind, owner, method, arguments, keywords, columns=None):
        frame, uses = sys._getframe(), []
        while frame and frame.f_code.co_filename != FILE:
            frame = frame.f_back

        def recorded(value):
            if isinstance(value, StandIn):
                uses.extend(filter(None, [value._invocation]))
                return value._invocation
            if isinstance(value, dict):
                return {key: recorded(each) for key, each in value.items()}
            return type(value)(map(recorded, value)) if type(value) in (list, tuple) else value

        number, span = len(self.invocations), frame and CodeSpan(*positions_of(frame))
        call = Call(number, method, FILE, span.line if span else 0)
        given = recorded(arguments), recorded(keywords)
        made = Invocation(number, kind, call, owner, span, *given, tuple(uses), columns=columns)
        if kind == "frame":
            made = replace(made, step=number, views=self.views if method == "sql" else {})
            self.plans[number] = lift_frame(made, self.plans)
        self.invocations.append(made)
        return StandIn(self, made)


def lift(source, **tables):
    source, recording = textwrap.dedent(source).strip() + "\n", Recording()
    names = {
        "spark": StandIn(recording, kind="frame"),
        "F": StandIn(recording, owner="pyspark.sql.functions"),
        "Window": StandIn(recording, owner="pyspark.sql:Window", kind="part"),
    }
    for table, schema in (TABLES | tables).items():
        columns = tuple((n, DataType(kind)) for n, kind in map(str.split, schema.split(",")))
        names[table] = recording.note("frame", "", "csv", (), {}, columns)
        recording.views[table] = names[table]._invocation
    *statements, last = ast.parse(source).body
    kept = [each for each in statements if not isinstance(each, ast.ImportFrom)]
    exec(compile(ast.Module(kept, []), FILE, "exec"), names)
    frame = eval(compile(ast.Expression(last.value), FILE, "eval"), names)
    return Lifted(recording.plans[frame._invocation.step], Program({FILE: source}, "/job"))


def edited(source, values=VALUES, read=("qty", "region"), columns=(), **tables):
    """Each text that one edit makes of it, with the edit."""
    lifted = lift(IMPORT + source, **tables)
    program, plan, locator = lifted.program, lifted.plan, Locator(lifted.program)
    written = (each for node in plan.walk() for root in node.expressions for each in root.walk())
    targets = Targets(locator, plan, bearing_on(plan, columns).expressions)

    def clues(node):
        types = {each.name: each.type for each in node.visible}
        return Clues(types, Counter(read), lambda name: values.get(name, ()))

    sites = [*program.sites(), *filter(None, map(locator.site, written))]
    edits = (edit for site in sites for edit in targets.edits(site, clues))
    return {program.patched([each])[FILE].removeprefix(IMPORT).strip(): each for each in edits}
