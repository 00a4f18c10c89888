"""Finds the parts of a plan that belong to each site, and applies the rules to them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from ...analyzer.logical.expressions import Expression, Reference
from ...analyzer.logical.functions import is_operation
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan, Scan
from ..edits.edit import Edit
from ..sites import Site
from .clues import Clues
from .locating import Locator
from .mutations import Part, Target
from .rules import RULES
from .writing import write


class _Entry(NamedTuple):
    part: Part
    parent: Expression | LogicalPlan | None
    node: LogicalPlan
    site: Site  # that its edits are reported at


class Targets:
    """Maps each site to its operation, and to the columns and constants that this reads."""

    def __init__(self, locator: Locator, plan: LogicalPlan, live: Container[Expression]) -> None:
        """Only the `live` expressions are edited."""
        self._locator = locator
        self._entries: dict[object, list[_Entry]] = defaultdict(list)
        for node in plan.walk():
            if not node.invocation or isinstance(node, Scan):
                continue
            self._add_to_call(node.invocation, node, None, node)
            for call in (*node.invocation.parts(), node.invocation):
                if call.kind != "column":
                    self._add_to_call(call, call, None, node)
            for root in (each for each in node.expressions if each in live):
                self._add(root, node, node, None)

    def __contains__(self, site: Site) -> bool:
        return _extent(site) in self._entries

    def edits(self, site: Site, clues: Callable[[LogicalPlan], Clues]) -> Iterator[Edit]:
        for part, parent, node, own in self._entries.get(_extent(site), ()):
            target = Target(part, parent, clues(node), node)
            for mutation in (each for rule in RULES for each in rule(target)):
                if edit := write(self._locator, mutation, parent, own):
                    yield edit

    def _add(
        self,
        expression: Expression,
        parent: Expression | LogicalPlan,
        node: LogicalPlan,
        holder: Site | None,
    ) -> None:
        """Adds an expression and its operands. In SQL, `holder` is the operation around it."""
        at = expression.location
        if at and at.fragment and (own := self._locator.site(expression)):
            holder = own if is_operation(expression) else holder
            place = self._locator.place(at.call)
            sites = [holder] if holder else place.sites() if place else []
            for extent in set(map(_extent, sites)):
                self._entries[extent].append(_Entry(expression, parent, node, holder or own))
        elif at and not at.fragment:
            for call in dict.fromkeys([at.call, *([] if expression.operands else [at.user])]):
                is_selected = call.kind != "column" and isinstance(expression, Reference)
                own = self._locator.site(expression) if is_selected else None
                self._add_to_call(call, expression, parent, node, own)
        for operand in expression.operands:
            self._add(operand, expression, node, holder)

    def _add_to_call(
        self,
        call: Invocation,
        part: Part,
        parent: Expression | LogicalPlan | None,
        node: LogicalPlan,
        own: Site | None = None,
    ) -> None:
        if place := self._locator.place(call):
            own = own or (place.site() if call.kind == "column" else place.step())
            for extent in {_extent(each) for each in place.sites()}:
                self._entries[extent].append(_Entry(part, parent, node, own))


def _extent(site: Site) -> tuple[object, ...]:
    return site.file, site.line, site.column, site.end_line, site.end_column
