"""Lifts a query, a node for each of its clauses."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from sqlglot import exp

from .. import nodes
from ..expressions import (
    Alias,
    Constant,
    Expression,
    Field,
    Location,
    Reference,
    Schema,
    qualified,
    refer,
    schema_of,
)
from ..functions import aggregates, is_direction
from ..invocations import Invocation
from ..nodes import Context, JoinType, LogicalPlan, Query
from ..schemas import equal_keys, join_schema, union_schema, unknown_schema
from .clauses import JOIN_WORDS, Clauses
from .scalars import ScalarLifter
from .text import SqlText

Node = TypeVar("Node", bound=LogicalPlan)
Tables = Mapping[str, LogicalPlan]

_JOIN_TYPES: tuple[JoinType, ...] = ("semi", "anti", "left", "right", "full", "cross")


class QueryLifter:
    def __init__(
        self,
        text: str,
        at: Location,
        frame: Invocation,
        plan_of: Callable[[Invocation], LogicalPlan],
    ) -> None:
        """`at` is the call that was given the text, and `frame` the one that runs it."""
        self._at, self._frame, self._plan_of = at, frame, plan_of
        fields = at.call.keywords if at.call.method == "sql" else {}
        self._text = SqlText(text, is_template=bool(fields.keys() - {"sqlQuery", "args"}))
        self._views = dict((frame if at.call.kind == "column" else at.call).views)
        self._views |= {f"_{n.lower()}_": v for n, v in fields.items() if isinstance(v, Invocation)}
        self._tree = self._text.parse(self._text.all)
        self.subqueries: list[LogicalPlan] = []  # lifted, and not yet given to a node

    def query(self) -> LogicalPlan:
        """Also of a statement that makes a view of a query."""
        tree = self._tree
        query = tree.expression if isinstance(tree, exp.Create | exp.Cache) else tree
        return self._query(query, {}, ()) if query else self._unknown()

    def expression(self, visible: Schema) -> Expression:
        if not self._tree:
            return Reference("", visible, is_resolved=False)
        return self._scalars(visible, {}).lift(self._tree)

    def _query(self, query: exp.Expr, tables: Tables, outer: Schema) -> LogicalPlan:
        """`outer` has the columns of the queries around it."""
        for table in query.ctes if isinstance(query, exp.Query) else ():
            made = self._aliased(self._query(table.this, tables, outer), table)
            tables = {**tables, table.alias.lower(): made}
        match query:
            case exp.Select():
                return self._select(query, tables, outer)
            case exp.Subquery():
                plan = self._query(query.this, tables, outer)
            case exp.SetOperation():
                plan = self._combined(query, tables, outer)
            case _:
                return self._unknown()
        return self._finished(plan, query, self._scalars(plan.schema, tables), Context())

    def _combined(self, query: exp.SetOperation, tables: Tables, outer: Schema) -> LogicalPlan:
        sides = [self._query(each, tables, outer) for each in (query.left, query.right)]
        schema = union_schema(*(each.schema for each in sides))
        if not isinstance(query, exp.Union):
            return self._node(nodes.Unknown, sides, schema)
        united = self._node(nodes.Union, sides, schema)
        return self._distinct(united) if query.args.get("distinct") else united

    def _select(self, select: exp.Select, tables: Tables, outer: Schema) -> LogicalPlan:
        clauses = Clauses(self._text, select, self._at.call)
        plan = self._from(select, tables, outer, clauses)
        scalars = self._scalars(plan.schema + outer, tables)
        if where := select.args.get("where"):
            kept = self._over(
                plan, nodes.Filter, scalars.lift(where), Context(clauses.before(None))
            )
            plan = replace(kept, query=clauses.filtered())
        results: list[Expression] = []
        for each in select.expressions:
            results.append(scalars.lift(each))
            scalars = replace(scalars, lateral=scalars.lateral + schema_of(results[-1:]))
        schema, context, group = scalars.lateral, clauses.after_where(), select.args.get("group")
        if group or any(map(aggregates, results)):
            keys = _keys(group, results, scalars) if group else ()
            plan = self._node(
                nodes.Aggregate, [plan], schema, keys, tuple(results), context=context
            )
        else:
            plan = self._node(nodes.Project, [plan], schema, tuple(results), context=context)
        plan = replace(plan, query=context.groups if isinstance(context.groups, Query) else None)
        for name in "having", "qualify":
            if clause := select.args.get(name):
                plan = self._over(plan, nodes.Filter, scalars.lift(clause.this), context)
        plan = self._distinct(plan) if select.args.get("distinct") else plan
        return self._finished(plan, select, scalars, context)

    def _finished(
        self, plan: LogicalPlan, query: exp.Expr, scalars: ScalarLifter, context: Context
    ) -> LogicalPlan:
        """With its ORDER BY and its LIMIT. A key there means a result before any other column."""
        if order := query.args.get("order"):
            names = {
                each.name.lower() for each in scalars.lateral if isinstance(each.definition, Alias)
            }
            others = tuple(each for each in scalars.visible if each.name.lower() not in names)
            scalars = replace(scalars, visible=others)
            keys = tuple(_by_ordinal(scalars.lift(each), plan.schema) for each in order.expressions)
            plan = self._over(plan, nodes.OrderBy, keys, context)
        if (limit := query.args.get("limit")) and limit.expression:
            plan = self._over(plan, nodes.Limit, scalars.lift(limit.expression), Context())
        return plan

    def _from(
        self, select: exp.Select, tables: Tables, outer: Schema, clauses: Clauses
    ) -> LogicalPlan:
        clause = next((e for e in select.iter_expressions() if isinstance(e, exp.From)), None)
        plan = self._table(clause.this, tables, outer) if clause else self._node(nodes.Scan, [], ())
        later = [*select.args.get("joins", ()), *select.args.get("laterals", ())]
        for each, following in itertools.pairwise([*sorted(later, key=self._text.anchors), None]):
            assert each
            if isinstance(each, exp.Join):
                plan = self._join(plan, each, tables, outer, Context(clauses.before(following)))
            else:
                made = self._scalars(plan.schema + outer, tables).lift(each.this)
                fields = (
                    Field(n, definition=made, qualifier=each.alias) for n in each.alias_column_names
                )
                at = Context(clauses.before(each))
                plan = self._node(
                    nodes.Project, [plan], (*plan.schema, *fields), (made,), context=at
                )
            plan = replace(plan, query=clauses.before(following, "SELECT *,"))
        return plan

    def _join(
        self, left: LogicalPlan, join: exp.Join, tables: Tables, outer: Schema, context: Context
    ) -> LogicalPlan:
        right = self._table(join.this, tables, left.schema + outer)
        scalars = self._scalars(left.schema + right.schema + outer, tables)
        words = f"{join.side} {join.kind}".lower()
        how: JoinType = next((each for each in _JOIN_TYPES if each in words), "inner")
        using = [each.name for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            others = {each.name.lower() for each in right.schema}
            using = [each.name for each in left.schema if each.name.lower() in others]
        condition = equal_keys(left.schema, right.schema, [(name, None) for name in using])
        if not condition and (on := join.args.get("on")):
            condition = scalars.lift(on)
        schema = join_schema(left.schema, right.schema, how, using)
        fields = how, condition, tuple(using), self._keyword(join, scalars)
        return self._node(nodes.JoinOn, [left, right], schema, *fields, context=context)

    def _keyword(self, join: exp.Join, scalars: ScalarLifter) -> Constant | None:
        """Such as LEFT OUTER JOIN, where it stands before a table's name."""
        text, anchors = self._text, self._text.anchors(join.this)
        if not anchors or text.word(start := anchors[0] - 1) != "JOIN":
            return None
        while text.word(start - 1) in JOIN_WORDS:
            start -= 1
        tokens = start, anchors[0]
        return Constant(text.code(tokens), location=scalars.location(tokens))

    def _table(self, table: exp.Expr, tables: Tables, outer: Schema) -> LogicalPlan:
        parts = [each.name for each in table.parts] if isinstance(table, exp.Table) else []
        whole = ".".join(parts)
        name = whole if parts[1:] and whole in self._views else "".join(parts[-1:]).lower()
        if table.args.get("pivots") or table.args.get("joins"):
            return self._unknown()
        if isinstance(table, exp.Subquery):
            return self._aliased(self._query(table, tables, outer), table)
        plan = tables.get(name) or (self._view(self._views[name]) if name in self._views else None)
        return self._aliased(plan or self._unknown(), table)

    def _view(self, view: Invocation) -> LogicalPlan:
        if view.kind == "frame":
            return self._plan_of(view)
        if view.method != "sql":
            return self._plan_of(view.arguments[0])
        text = view.argument(0, "sqlQuery")
        return QueryLifter(text, Location(view, view), self._frame, self._plan_of).query()

    def _aliased(self, plan: LogicalPlan, table: exp.Expr) -> LogicalPlan:
        schema = qualified(plan.schema, table.alias_or_name, table.alias_column_names)
        return self._node(nodes.Project, [plan], schema)

    def _distinct(self, plan: LogicalPlan) -> LogicalPlan:
        return self._over(plan, nodes.Distinct, tuple(map(refer, plan.schema)), Context())

    def _unknown(self) -> LogicalPlan:
        inputs = [self._plan_of(each) for each in self._at.call.frames()]
        visible = tuple(each for node in inputs for each in node.schema)
        return self._node(nodes.Unknown, inputs, unknown_schema(self._frame.columns or (), visible))

    def _scalars(self, visible: Schema, tables: Tables) -> ScalarLifter:
        def subquery(query: exp.Expr, outer: Schema) -> Schema:
            earlier, self.subqueries = self.subqueries, []
            plan = self._query(query, tables, outer)
            self.subqueries = [*earlier, plan]
            return plan.schema

        return ScalarLifter(self._text, self._at, visible, subquery)

    def _over(self, plan: LogicalPlan, kind: type[Node], field: Any, context: Context) -> Node:
        """A node that has the columns of its one input."""
        return self._node(kind, [plan], plan.schema, field, context=context)

    def _node(
        self, kind: type[Node], inputs: list[LogicalPlan], schema: Schema, *fields: Any, **more: Any
    ) -> Node:
        call, subqueries, self.subqueries = self._at.call, tuple(self.subqueries), []
        return kind(
            *fields,
            step=self._frame.step,
            call=call.call,
            invocation=call,
            inputs=tuple(inputs),
            schema=schema,
            subqueries=subqueries,
            **more,
        )


def _keys(
    group: exp.Expr, results: list[Expression], scalars: ScalarLifter
) -> tuple[Expression, ...]:
    if group.args.get("all"):
        pairs = zip(results, scalars.lateral, strict=False)
        return tuple(refer(field) for result, field in pairs if not aggregates(result))
    sets = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Group)
    keys = (
        each for each in group.dfs(lambda e: not isinstance(e, sets)) if not isinstance(each, sets)
    )
    return tuple(_by_ordinal(scalars.lift(each), scalars.lateral) for each in keys)


def _by_ordinal(key: Expression, results: Schema) -> Expression:
    """In GROUP BY and ORDER BY, a whole number stands for that result."""
    match key:
        case Constant(int(number)) if 0 < number <= len(results):
            return Reference(results[number - 1].name, (results[number - 1],), is_lateral=True)
        case _ if len(key.operands) == 1 and is_direction(key):
            return replace(key, operands=(_by_ordinal(key.operands[0], results),))
    return key
