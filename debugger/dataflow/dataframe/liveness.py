"""Taint between columns: which computed ones cannot have reached those that a test reads."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ....runner.dataframe.catalyst.session import Java, items

_COLUMN = re.compile(r"([^\0]*)#(\d+)")
_COMPUTING = ("Project", "Aggregate", "Window")
_READING = {"Filter", "Join", "Sort", "Generate", "GlobalLimit", "LocalLimit", "SubqueryAlias"}
_READING |= {"View", "ResolvedHint", "Repartition", "RepartitionByExpression"}


class Liveness(NamedTuple):
    """Names of columns."""

    read: set[str]  # that bear on the tested ones
    computed: set[str]

    @property
    def dead(self) -> set[str]:
        return self.computed - self.read


def liveness(plan: Java, tested: Collection[str]) -> Liveness:
    """If no column of the plan is among the `tested`, all of them count."""
    outputs = items(plan.output())
    needed = _read_by([each for each in outputs if each.name() in tested] or outputs)
    computed, pending = set(), [plan]
    while pending:
        kind, children = (node := pending.pop()).nodeName(), items(node.children())
        pending += children
        if kind not in (*_COMPUTING, *_READING):
            needed |= _read_by(each for child in children for each in items(child.output()))
        for expression in items(node.expressions()) if children else ():
            if expression.nodeName() == "Alias":
                computed.add(name := expression.name())
                if (name, str(expression.exprId().id())) in needed:
                    needed |= _read_by([expression])
            elif kind != "Project":
                needed |= _read_by([expression])
    return Liveness({name for name, _ in needed}, computed)


def _read_by(expressions: Iterable[Java]) -> set[tuple[str, str]]:
    """The name and the id of each column."""
    texts = (each.references().mkString("\0") for each in expressions)
    return {found for text in texts for found in _COLUMN.findall(text)}
