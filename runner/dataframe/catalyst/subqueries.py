"""Finds the subqueries of a node, and rewrites them as plans that can be queried by themselves.

A correlated subquery is joined with its domain: the distinct values of the outer columns that it
names. Those then serve as one more key of its aggregates and windows.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .session import Catalyst
from .trees import Java, items
from .windows import ranked

_PASSING = {"Filter", "Sort", "Generate", "Distinct", "SubqueryAlias", "ResolvedHint"}
_EQUALITIES = ("EqualTo", "EqualNullSafe")


class Unsupported(Exception):
    """The subquery has a shape that is not rewritten, so its trace is coarse."""


@dataclass
class Subquery:
    """A scalar subquery, an EXISTS, or the right side of an IN."""

    catalyst: Catalyst
    expression: Java
    sought: list[Java] = field(default_factory=list)  # the left side of an IN
    must_hold: bool = False  # it is a conjunct of a filter, so it was true of every later row

    @functools.cached_property
    def plan(self) -> Java:
        return self.expression.plan()

    @functools.cached_property
    def references(self) -> list[Java]:
        """Its references to the outer row, each once."""
        return list(dict.fromkeys(self._references_within(self.plan)))

    @functools.cached_property
    def outer(self) -> list[Java]:
        """The outer columns that it names."""
        return [each.toAttribute() for each in self.references]

    @property
    def has_keys(self) -> bool:
        """Whether the outer row decides which of its rows matter."""
        return bool(self.outer or self.sought)

    @property
    def is_by_equality(self) -> bool:
        """Whether it is correlated by equalities alone, so that a row matches few outer values."""
        return all(
            test.nodeName() in _EQUALITIES or not self._references_in(test)
            for node in (self.catalyst.nodes(self.plan) if self.references else ())
            if node.nodeName() in ("Filter", "Join")
            for condition in items(node.expressions())
            for test in conjuncts(condition)
        )

    def require_keys_of(self, rows: Java) -> None:
        """Raises unless the values that pick its rows can be hashed on each of the outer rows."""
        for key in [*self.outer, *self.sought]:
            is_row_wise = not self.catalyst.holds(key, "AGGREGATE_EXPRESSION", "PLAN_EXPRESSION")
            is_collated = "COLLATE" in key.dataType().sql()  # equal, yet with different hashes
            if is_collated or not (is_row_wise and key.references().subsetOf(rows.outputSet())):
                raise Unsupported

    def decorrelated(self, domain: Java, columns: list[Java]) -> Java:
        """Returns its rows for each row of the domain, whose `columns` stand for `outer`."""
        catalyst, pairs = self.catalyst, list(zip(columns, self.references, strict=True))

        def rewrite(node: Java) -> Java:
            if not self._is_correlated(node):
                return catalyst.join(node, domain, "inner")
            kind, children = node.nodeName(), items(node.children())
            if kind == "GlobalLimit":
                return first_of_each(node.child().child(), node.limitExpr())
            if kind == "Join":
                side = self._correlated_side(node)
            elif kind in _PASSING or kind in ("Project", "Aggregate", "Window"):
                side = 0
            else:
                raise Unsupported
            children[side] = rewrite(children[side])
            return widened(node, children)

        def widened(node: Java, children: list[Java]) -> Java:
            node = catalyst.rewritten(node, pairs).withNewChildren(catalyst.seq(children))
            fields = {
                "Project": ["projectList"],
                "Aggregate": ["groupingExpressions", "aggregateExpressions"],
                "Window": ["partitionSpec"],
            }.get(node.nodeName(), [])
            wider = {name: catalyst.extended(getattr(node, name)(), columns) for name in fields}
            return catalyst.changed(node, **wider) if wider else node

        def first_of_each(node: Java, count: Java) -> Java:
            if node.nodeName() == "Project" and self._is_correlated(node.child()):
                return widened(node, [first_of_each(node.child(), count)])
            if node.nodeName() != "Sort":
                raise Unsupported
            order, rows = catalyst.rewritten(node, pairs).order(), rewrite(node.child())
            rows, number = ranked(catalyst, catalyst.make("RowNumber"), columns, order, rows)
            return catalyst.where(rows, catalyst.make("LessThanOrEqual", number, count))

        plan = self.plan
        while self.expression.nodeName() == "Exists" and plan.nodeName().endswith("Limit"):
            plan = plan.child()
        return rewrite(plan)

    def within_trial(self, trial: Java, with_trials: Callable[[Java], tuple[Java, Java]]) -> Java:
        """Returns the expression so that it sees only the rows of the outer row's trial.

        `with_trials` rewrites a plan to keep trials apart, and gives its column of trials.
        An aggregate without keys stays above that, since it gives a row even for no rows.
        """
        catalyst = self.catalyst
        is_scalar = self.expression.nodeName() == "ScalarSubquery"

        def rewrite(node: Java, may_merge: bool) -> Java:
            if not self._is_correlated(node) and not (may_merge and _has_total(node)):
                rows, own = with_trials(node)
                same = catalyst.make("EqualTo", own, catalyst.make("OuterReference", trial))
                return catalyst.plan("Project", node.output(), catalyst.where(rows, same))
            kind = node.nodeName()
            is_merge = kind == "Aggregate" and may_merge
            is_plain = kind in ("Project", "Filter", "SubqueryAlias") or is_merge
            if not is_plain or node.subqueries().nonEmpty():
                raise Unsupported
            child = rewrite(node.child(), may_merge and not is_merge)
            return node.withNewChildren(catalyst.seq([child]))

        outer = catalyst.extended(self.expression.outerAttrs(), [trial])
        made = self.expression.withNewPlan(rewrite(self.plan, is_scalar))
        return made.withNewOuterAttrs(outer)

    def _correlated_side(self, join: Java) -> int:
        """Returns the side that the domain can be joined with: one that is not padded."""
        left, right = map(self._is_correlated, items(join.children()))
        how = join.joinType().toString()
        if not right and how not in ("RightOuter", "FullOuter"):
            return 0
        if not left and how in ("Inner", "Cross", "RightOuter"):
            return 1
        raise Unsupported

    def _is_correlated(self, plan: Java) -> bool:
        return next(self._references_within(plan), None) is not None

    def _references_within(self, plan: Java) -> Iterator[Java]:
        if self.catalyst.holds(plan, "OUTER_REFERENCE"):
            for expression in items(plan.expressions()):
                yield from self._references_in(expression)
            for child in items(plan.children()):
                yield from self._references_within(child)

    def _references_in(self, expression: Java) -> list[Java]:
        return list(self.catalyst.within(expression, "OUTER_REFERENCE", "OuterReference"))


def subqueries_of(catalyst: Catalyst, node: Java) -> list[Subquery]:
    """Returns those in the node's own expressions. It raises if one is of another kind."""

    def within(expression: Java, must_hold: bool) -> Iterator[Subquery]:
        if not catalyst.holds(expression, "PLAN_EXPRESSION"):
            return
        kind = expression.nodeName()
        if kind == "InSubquery":
            yield Subquery(catalyst, expression.query(), items(expression.values()), must_hold)
        elif kind in ("ScalarSubquery", "Exists"):
            yield Subquery(catalyst, expression)
        else:
            for child in items(expression.children()):
                yield from within(child, must_hold and kind == "And")

    is_filter = node.nodeName() == "Filter"
    found = [each for part in items(node.expressions()) for each in within(part, is_filter)]
    if len(found) != node.subqueries().size():
        raise Unsupported
    return found


def before_subqueries(catalyst: Catalyst, condition: Java, rows: Java) -> Java:
    """Returns the rows that pass the conjuncts with no subquery, such as those that join them."""
    plain = (each for each in conjuncts(condition) if not catalyst.holds(each, "PLAN_EXPRESSION"))
    return functools.reduce(catalyst.where, plain, rows)


def conjuncts(condition: Java) -> list[Java]:
    if condition.nodeName() != "And":
        return [condition]
    return conjuncts(condition.left()) + conjuncts(condition.right())


def _has_total(node: Java) -> bool:
    """Returns whether the node is an aggregate without keys, or only selects from one."""
    while node.nodeName() in ("Project", "Filter", "SubqueryAlias"):
        node = node.child()
    return bool(node.nodeName() == "Aggregate" and node.groupingExpressions().isEmpty())
