"""Rewrites an analysed plan so that each row carries tags that say where it came from.

A source tags a row with its number. A step that merges rows would need a list of numbers, which
can be as long as the input, so it is a `Level` instead: it tags its result with a digest of the
keys, and the rows behind a digest are found by another query when they are asked for.

A row that a window or a subquery was computed for keeps its own tags, and gains one of a level that
has the rows of its frame, or those that the subquery gave it.

Several trials run as one query. Each row then also carries its trial's number, which becomes one
more key of every aggregate, join and window.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ....analyzer.logical.nodes import JoinType
from ..replaying import ROW, TRIAL
from .groups import GROUP, passing_on
from .session import Catalyst
from .subqueries import Subquery, Unsupported, before_subqueries, conjuncts, subqueries_of
from .trees import Java, deep_recursion, items
from .windows import Windowing, placed

_JOIN_TYPES: dict[str, JoinType] = {
    "LeftOuter": "left",
    "RightOuter": "right",
    "FullOuter": "full",
    "LeftSemi": "semi",
    "LeftAnti": "anti",
}
_EXPLODING = ("Explode", "PosExplode", "Inline")
_PASSING = {"Filter", "Sort", "Generate", "LocalLimit", "GlobalLimit", "Offset"}
_ARRANGING = {"Repartition", "RepartitionByExpression", "RebalancePartitions"}
_ARRANGING |= {"ResolvedHint", "Sample"}  # a trial has only rows that the sample took
_NAMING = {"SubqueryAlias", "View", "CollectMetrics"}
_COUNTING = {"LocalLimit", "GlobalLimit", "Offset"}
KEEPING_ROWS = {"Filter", "Sort", *_ARRANGING, *_NAMING, *_COUNTING}  # as they are, or not at all
_NOT_ROW_WISE = ("AGGREGATE_EXPRESSION", "WINDOW_EXPRESSION", "GENERATOR", "PLAN_EXPRESSION")


class Tag(NamedTuple):
    column: Java
    owner: "Owner"
    reading: object = None  # tells apart the places where one source is read


@dataclass(frozen=True)
class Tagged:
    plan: Java
    tags: tuple[Tag, ...] = ()
    trial: Java = None


@dataclass(eq=False)
class Level:
    """The rows that go into a merge, a window, a subquery, or a semi or anti join."""

    rows: Tagged
    digest: Java
    values: list[Java]  # what each contributes
    has_rows: bool  # a tag of it always stands for some
    is_merge: bool  # an aggregate or a window, and not a mere choice among rows
    is_context: bool = False  # a row that it tags would still be there without these
    window: Windowing | None = None  # then a digest is one row's, and stands for its frames
    is_in_subquery: bool = False
    is_quadratic: bool = False  # it may pair each row with each outer row

    @functools.cached_property
    def is_exposed(self) -> bool:
        """Whether it may get other rows from a trace's inputs than it did in the run."""
        return any(self.is_context or e.is_context or e.is_exposed for e in _levels(self.rows))


# A source's step, a level, or None for a tag that only tells apart rows of the same origin.
Owner = int | Level | None


@dataclass(eq=False)
class Spot:
    """Expressions that are evaluated on each of some rows, and may raise."""

    rows: Tagged
    listing: Callable[[], list[Java]]  # which takes a call to the JVM for each column
    merged: Java = None  # the aggregate that has them, if they are evaluated on its groups

    @functools.cached_property
    def expressions(self) -> list[Java]:
        return self.listing()


class Gate(NamedTuple):
    """A filter, a join or an explode. It can be opened, so that it lets every row through."""

    kind: Literal["filter", "join", "explode"]
    node: Java  # as it was analysed
    sides: tuple[Tagged, ...]
    step: int  # of the call that made it; -1 unless the frames were marked, as the whole job's are
    how: JoinType = "inner"


@dataclass
class Tagger:
    catalyst: Catalyst
    subset: bool = False  # the sources are parts of the input
    opened: tuple[int, ...] = ()  # the gates that let every row through
    levels: list[Level] = field(default_factory=list)  # these three have the earliest first
    spots: list[Spot] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    whole: set[int] = field(default_factory=set)  # sources of which any row may matter
    exact: bool = True
    separable: bool = True  # whether trials can share a query
    limit: int | None = None  # of each trial's rows, which the caller applies
    has_subqueries: bool = False  # their filters and joins are not among the gates
    is_limit_exposed: bool = False  # as a level may be
    _step: int = field(default=-1, init=False)  # of the node that is being rewritten
    _has_total: bool = field(default=False, init=False)  # an aggregate without keys was met
    _domains: dict[Java, Tagged] = field(default_factory=dict, init=False)  # which need no tags
    _memo: "Memo | None" = field(default=None, init=False)  # until the first leaf is met

    def tag_sharing(self, plan: Java, memo: "Memo") -> Tagged:
        """Does what `tag` does, but goes on from where an earlier trial had the same subtree.

        Only those down the left side are shared, as nothing has been noted before them.
        """
        is_plain = self.subset and not (self.opened or self.catalyst.holds(plan, "LIMIT"))
        self._memo = memo if is_plain else None
        with deep_recursion():
            return self.tag(plan)

    def tag(self, plan: Java, is_root: bool = True, step: int = -1) -> Tagged:
        """Rewrites the plan. A node with no mark belongs to `step`, as the node above it does."""
        memo = self._memo
        if memo is not None and (known := memo.get(plan)):
            vars(self).update(_copied(known[1]))
            return known[0]
        rows = self._tag(plan, is_root, step)
        self._memo = None
        if memo is not None:
            memo[plan] = rows, _copied(vars(self))
        return rows

    def _tag(self, plan: Java, is_root: bool, step: int) -> Tagged:
        if (row := _row_number(plan)) is not None:
            return self._source(plan, row)
        if self._domains and plan in self._domains:
            return self._domains[plan]
        step = step if self.subset else min(self.catalyst.marks(plan), default=step)
        kind, children = plan.nodeName(), items(plan.children())
        if kind in _NAMING or (kind in _ARRANGING and self.subset):
            return self.tag(children[-1], is_root, step)
        if kind.endswith("Limit") and is_root and self.subset:
            count = int(plan.limitExpr().eval(None))
            self.limit = count if self.limit is None else min(self.limit, count)
            return self.tag(children[0], is_root, step)
        if not children or not (hasattr(self, f"_{kind.lower()}") or kind in _PASSING | _ARRANGING):
            return self._opaque(plan)
        sides = [self.tag(child, is_root and kind == "Project", step) for child in children]
        self._step = step
        if kind in _COUNTING:
            self.separable = False
            self.is_limit_exposed |= any(e.is_context or e.is_exposed for e in _levels(sides[0]))
        if self.catalyst.holds(plan, "PLAN_EXPRESSION") and plan.subqueries().nonEmpty():
            return self._with_subqueries(plan, sides)
        return self._rewritten(plan, sides)

    def attempt(self, spot: Spot) -> tuple[Tagged, Java] | None:
        """Returns the spot's rows, and an expression that is null unless a row raises there."""
        catalyst, rows = self.catalyst, spot.rows
        parts = spot.expressions
        if spot.merged is None:
            parts = [part for each in parts for part in self.row_wise(each)]
        parts = [each.child() if each.nodeName() == "Alias" else each for each in parts]
        parts = [each for each in parts if each.children().nonEmpty() and not each.foldable()]
        if not parts:
            return None
        tried = catalyst.attempted(parts)
        if spot.merged is not None:
            kept = items(spot.merged.aggregateExpressions())[len(spot.expressions) :]
            result = catalyst.named(tried)
            plan = catalyst.changed(spot.merged, aggregateExpressions=catalyst.seq([*kept, result]))
            rows, tried = replace(rows, plan=plan), result.toAttribute()
        return rows, catalyst.make(
            "If", catalyst.make("IsNull", tried), catalyst.literal(0), catalyst.no_number("Integer")
        )

    def row_wise(self, expression: Java) -> list[Java]:
        """Returns the expression's largest parts that can be evaluated on one row."""
        if not self.catalyst.holds(expression, *_NOT_ROW_WISE) and _is_evaluable(expression):
            return [expression]
        if expression.nodeName() == "AggregateExpression":
            expression = expression.aggregateFunction()
        parts = items(expression.children())
        if expression.nodeName() == "WindowExpression":
            function = expression.windowFunction()
            is_aggregate = function.nodeName() == "AggregateExpression"
            parts = [function] if is_aggregate else items(function.children())
        return [part for each in parts for part in self.row_wise(each)]

    def _source(self, plan: Java, row: Java) -> Tagged:
        second = plan.output().apply(1) if plan.output().size() > 1 else None
        own = [row, second] if second is not None and second.name() == TRIAL else [row]
        # In Spark 3.5, both sides of a self-join have the same ids for the columns they drop.
        fresh = [self.catalyst.named(each) for each in own]
        number, *trial = (each.toAttribute() for each in fresh)
        tag = Tag(number, _step_of(row), object())
        return Tagged(self.catalyst.widened(plan, fresh), (tag,), *trial)

    def _opaque(self, plan: Java) -> Tagged:
        self.separable = False
        if plan.nodeName() not in ("OneRowRelation", "LocalRelation", "Range"):
            self._note_whole(plan)
        return Tagged(plan)

    def _rewritten(self, plan: Java, sides: list[Tagged]) -> Tagged:
        kind = plan.nodeName()
        if kind in ("Project", "Filter", "Sort", "Generate", "Window"):
            self.spots.append(Spot(sides[0], lambda: items(plan.expressions())))
        made: Tagged = getattr(self, f"_{kind.lower()}", self._passing)(plan, *sides)
        return made

    def _with_subqueries(self, plan: Java, sides: list[Tagged]) -> Tagged:
        """Spark still computes each subquery. The rows gain tags that lead to what it read."""
        self.has_subqueries, kind = True, plan.nodeName()
        try:
            found = subqueries_of(self.catalyst, plan)
            is_inner = kind != "Join" or plan.joinType().toString() not in _JOIN_TYPES
            if not is_inner and any(each.has_keys for each in found):
                raise Unsupported  # its rows lack the pairs that did not match
        except Unsupported:
            for each in items(plan.subqueries()):
                self._note_whole(each)
            return self._rewritten(plan, sides)
        plan = self._within_trials(plan, found, sides[0].trial)
        later = found
        if kind not in ("Filter", "Sort", "Join"):  # it may drop the columns that they name
            later = [each for each in found if not each.has_keys]
            earlier = [each for each in found if each.has_keys]
            sides = [self._linked(sides[0], earlier, sides[0].plan)]
        made = self._rewritten(plan, sides)
        if kind != "Filter":
            return self._linked(made, later, made.plan)
        if made is sides[0]:  # an open gate
            return made
        return self._linked(
            made, later, before_subqueries(self.catalyst, plan.condition(), sides[0].plan)
        )

    def _within_trials(self, plan: Java, subqueries: list[Subquery], trial: Java) -> Java:
        """Correlates the node's subqueries with the trial, or else has trials run one by one."""

        def with_trials(part: Java) -> tuple[Java, Java]:
            tagger = Tagger(self.catalyst, subset=True)
            rows = tagger.tag(part, is_root=False)
            if not tagger.separable or tagger._has_total or rows.trial is None:
                raise Unsupported
            return rows.plan, rows.trial

        try:
            if trial is None or plan.nodeName() not in ("Filter", "Project"):
                raise Unsupported
            pairs = [(e.within_trial(trial, with_trials), e.expression) for e in subqueries]
        except Unsupported:
            self.separable = False
            return plan
        return self.catalyst.rewritten(plan, pairs)

    def _linked(self, rows: Tagged, subqueries: list[Subquery], outer: Java) -> Tagged:
        """Tags the rows for each subquery. `outer` has all the rows that they are computed for."""
        links = []
        for each in subqueries:
            try:
                each.require_keys_of(outer)
                links += self._links(each, replace(rows, plan=outer))
            except Unsupported:
                self._note_whole(each.plan)
        columns = [self.catalyst.named(digest) for digest, _ in links]
        tags = [Tag(c.toAttribute(), level) for c, (_, level) in zip(columns, links, strict=True)]
        return Tagged(self.catalyst.widened(rows.plan, columns), (*rows.tags, *tags), rows.trial)

    def _links(self, subquery: Subquery, outer: Tagged) -> list[tuple[Java, Level]]:
        """Returns levels of the subquery's rows, each with the digest that an outer row has."""
        catalyst, first = self.catalyst, len(self.levels)
        rows, keys = self._inside(subquery, outer)

        def digest(*more: Java) -> Java:
            return catalyst.digest([*subquery.outer, *more, *_trial(outer)])

        def has_null(values: list[Java]) -> Java:
            tests = (catalyst.make("IsNull", each) for each in values)
            return functools.reduce(functools.partial(catalyst.make, "Or"), tests)

        results = items(subquery.plan.output())[: len(subquery.sought)]
        links = [(digest(*subquery.sought), self._context(rows, [*keys, *results]))]
        if subquery.sought and not subquery.must_hold:
            # IN may be null: for a null among the results, or for any result if it seeks a null.
            level = self._context(rows, [*keys, has_null(results)])
            others = has_null(subquery.sought), digest(catalyst.literal(False))
            links.append((digest(catalyst.literal(True)), level))
            links.append((catalyst.make("If", *others, catalyst.no_number()), level))
        is_quadratic = not self.subset and not subquery.is_by_equality
        for level in self.levels[first:]:
            level.is_in_subquery = True
            level.is_quadratic |= is_quadratic
        return links

    def _inside(self, subquery: Subquery, outer: Tagged) -> tuple[Tagged, list[Java]]:
        """Returns the subquery's tagged rows, and their columns that stand for the outer ones."""
        catalyst, plan, keys = self.catalyst, subquery.plan, []
        if subquery.outer:
            named = [catalyst.named(each) for each in [*subquery.outer, *_trial(outer)]]
            domain = catalyst.plan("Distinct", catalyst.project(outer.plan, named))
            columns = [each.toAttribute() for each in named]
            keys = columns[: len(subquery.outer)]
            plan = subquery.decorrelated(domain, keys)
            self._domains[domain] = Tagged(domain, (), *columns[len(keys) :])
        # These rows only say what the subquery read, so nothing else that is met there counts.
        kept = self.gates, self.spots, self.opened, self.separable, self._has_total, self._step
        self.gates, self.spots, self.opened = [], [] if keys else self.spots, ()
        rows = self.tag(plan, False, self._step)
        self.gates, self.spots, self.opened, self.separable, self._has_total, self._step = kept
        return rows, keys

    def _context(self, rows: Tagged, keys: list[Java]) -> Level:
        level = self._level(rows, keys, None)[1]
        level.has_rows, level.is_context = False, True
        return level

    def _note_whole(self, plan: Java) -> None:
        self.exact = self.separable = False
        self.whole |= {step for step, _ in sources_within(plan)}

    def _keys(self, rows: Tagged) -> list[Java]:
        return [tag.column for tag in rows.tags]

    def _over(self, plan: Java, *sides: Tagged) -> Java:
        return plan.withNewChildren(self.catalyst.seq(side.plan for side in sides))

    def _passing(self, plan: Java, child: Tagged) -> Tagged:
        return replace(child, plan=self._over(plan, child))

    def _filter(self, plan: Java, child: Tagged) -> Tagged:
        self.gates.append(Gate("filter", plan, (child,), self._step))
        return child if len(self.gates) - 1 in self.opened else self._passing(plan, child)

    def _project(self, plan: Java, child: Tagged) -> Tagged:
        columns = self.catalyst.extended(plan.projectList(), hidden(child))
        return replace(child, plan=self.catalyst.plan("Project", columns, child.plan))

    def _generate(self, plan: Java, child: Tagged) -> Tagged:
        """Tags each generated item with its position, which tells it from an equal item."""
        catalyst, made = self.catalyst, items(plan.generatorOutput())
        own = made
        if plan.generator().nodeName() in _EXPLODING and not plan.outer():
            self.gates.append(Gate("explode", plan, (child,), self._step))
            if len(self.gates) - 1 in self.opened:
                plan = catalyst.changed(plan, outer=True)
        if plan.generator().nodeName() == "Explode":
            own = [catalyst.named(catalyst.no_number("Integer")).toAttribute()]
            generator = catalyst.make("PosExplode", plan.generator().child())
            output = catalyst.seq([*own, *made])
            plan = catalyst.changed(plan, generator=generator, generatorOutput=output)
        return self._apart(self._passing(plan, child), own)

    def _apart(self, rows: Tagged, columns: list[Java]) -> Tagged:
        texts = map(self.catalyst.text, columns)
        return self._with(rows, self.catalyst.digest([*self._keys(rows), *texts]), None)

    def _with(self, rows: Tagged, digest: Java, owner: Owner) -> Tagged:
        column = self.catalyst.named(digest)
        tags = (*rows.tags, Tag(column.toAttribute(), owner))
        return replace(rows, plan=self.catalyst.widened(rows.plan, [column]), tags=tags)

    def _level(
        self, rows: Tagged, keys: list[Java], values: list[Java] | None
    ) -> tuple[Java, Level]:
        """Returns the digest as a named column."""
        digest = self.catalyst.digest([*keys, *_trial(rows)])
        self.levels.append(Level(rows, digest, values or [], bool(keys), values is not None))
        return self.catalyst.named(digest), self.levels[-1]

    def _aggregate(self, plan: Java, child: Tagged) -> Tagged:
        catalyst, keys = self.catalyst, items(plan.groupingExpressions())
        results = items(plan.aggregateExpressions())
        functions = [
            each
            for result in results
            for each in catalyst.within(result, "AGGREGATE_EXPRESSION", "AggregateExpression")
        ]
        values = [part for each in functions for part in self.row_wise(each) if not part.foldable()]
        digest, level = self._level(child, keys, values)
        self._has_total |= not keys
        merged = catalyst.changed(
            plan,
            groupingExpressions=catalyst.seq([*keys, *_trial(child)]),
            aggregateExpressions=catalyst.seq([*results, digest, *_trial(child)]),
            child=child.plan,
        )
        made = Tagged(merged, (Tag(digest.toAttribute(), level),), child.trial)
        self.spots += [Spot(child, lambda: [*keys, *values]), Spot(made, lambda: results, merged)]
        return made

    def _window(self, plan: Java, child: Tagged) -> Tagged:
        catalyst, keys = self.catalyst, items(plan.partitionSpec())
        expressions = items(plan.windowExpressions())
        values = [
            part for each in expressions for part in self.row_wise(each) if not part.foldable()
        ]
        partition = [*keys, *_trial(child)]
        if found := placed(catalyst, plan, child.plan, partition):
            # The order tells apart rows of one origin. A float may be a sum, which is not steady.
            order = (each.child() for each in items(plan.orderSpec()))
            steady = [e for e in order if e.dataType().typeName() not in ("float", "double")]
            own = [*keys, *steady, *self._keys(child)]
            digest, level = self._level(replace(child, plan=found[0]), own, values)
            level.window = found[1]
        else:
            digest, level = self._level(child, keys, values)
        level.is_context = True
        window = catalyst.changed(plan, partitionSpec=catalyst.seq(partition), child=child.plan)
        tags = (*child.tags, Tag(digest.toAttribute(), level))
        return Tagged(catalyst.widened(window, [digest]), tags, child.trial)

    def _flatmapgroupsinpandas(self, plan: Java, child: Tagged) -> Tagged:
        catalyst, keys = self.catalyst, items(plan.groupingAttributes())
        digest = catalyst.named(catalyst.digest(keys), GROUP)
        call = passing_on(catalyst, plan.functionExpr(), digest.toAttribute())
        if call is None:
            return self._opaque(plan)
        self.separable = False  # the function may be given its keys, so the trial cannot be one
        rows = Tagged(child.plan, child.tags)
        level, tag = self._level(rows, keys, None)[1], digest.toAttribute().newInstance()
        entering = catalyst.extended(plan.child().output(), [digest])
        made = catalyst.changed(
            plan,
            functionExpr=call,
            output=catalyst.extended(plan.output(), [tag.withNullability(True)]),
            child=catalyst.plan("Project", entering, child.plan),
        )
        return Tagged(made, (Tag(tag.withNullability(True), level),))

    def _distinct(self, plan: Java, child: Tagged) -> Tagged:
        return self._one_each(plan, child, items(plan.output()))

    def _deduplicate(self, plan: Java, child: Tagged) -> Tagged:
        return self._one_each(plan, child, items(plan.keys()))

    def _one_each(self, plan: Java, child: Tagged, keys: list[Java]) -> Tagged:
        catalyst = self.catalyst
        digest, level = self._level(child, keys, None)
        columns = catalyst.extended(plan.output(), [digest, *_trial(child)])
        rows = catalyst.frame(catalyst.plan("Project", columns, child.plan))
        template = catalyst.analysed(rows.dropDuplicates([digest.name()]))
        wider = catalyst.seq([*keys, *_trial(child)])
        distinct = catalyst.changed(template, keys=wider)
        return Tagged(distinct, (Tag(digest.toAttribute(), level),), child.trial)

    def _expand(self, plan: Java, child: Tagged) -> Tagged:
        catalyst, more = self.catalyst, hidden(child)
        fresh = [each.newInstance() for each in more]
        projections = catalyst.seq(
            catalyst.extended(each, more) for each in items(plan.projections())
        )
        output = catalyst.extended(plan.output(), fresh)
        expanded = catalyst.changed(plan, projections=projections, output=output, child=child.plan)
        tags = tuple(tag._replace(column=new) for new, tag in zip(fresh, child.tags, strict=False))
        return Tagged(expanded, tags, fresh[-1] if child.trial is not None else None)

    def _union(self, plan: Java, *sides: Tagged) -> Tagged:
        catalyst, branches = self.catalyst, []
        self._require_keys()
        trials = all(side.trial is not None for side in sides)
        for side, original in zip(sides, items(plan.children()), strict=True):
            padded = [
                catalyst.named(tag.column if other is side else catalyst.no_number())
                for other in sides
                for tag in other.tags
            ]
            columns = catalyst.extended(original.output(), padded + _trial(side) * trials)
            branches.append(catalyst.plan("Project", columns, side.plan))
        united = plan.withNewChildren(catalyst.seq(branches))
        added = items(united.output().drop(plan.output().size()))
        earlier = [tag for side in sides for tag in side.tags]
        tags = tuple(tag._replace(column=new) for new, tag in zip(added, earlier, strict=False))
        return Tagged(united, tags, added[-1] if trials else None)

    def _join(self, plan: Java, left: Tagged, right: Tagged) -> Tagged:
        catalyst, how = self.catalyst, _JOIN_TYPES.get(plan.joinType().toString(), "inner")
        self._require_keys()
        self.gates.append(Gate("join", plan, (left, right), self._step, how))
        condition = plan.condition().get() if plan.condition().isDefined() else None
        if len(self.gates) - 1 in self.opened:
            if how in ("semi", "anti"):
                return left
            outer = catalyst.changed(plan, joinType=catalyst.join_type("full"))
            joined = self._joined(outer, "full", condition, left, right)
            return replace(joined, plan=catalyst.keys_filled(joined.plan, join_keys(plan)))
        return self._joined(plan, how, condition, left, right)

    def _joined(
        self, plan: Java, how: JoinType, condition: Java, left: Tagged, right: Tagged
    ) -> Tagged:
        catalyst, trial = self.catalyst, left.trial if how != "right" else right.trial
        if left.trial is not None and right.trial is not None:
            same = catalyst.make("EqualTo", left.trial, right.trial)
            condition = same if condition is None else catalyst.make("And", condition, same)
        optional = catalyst.nothing if condition is None else catalyst.some(condition)
        joined = catalyst.changed(plan, left=left.plan, right=right.plan, condition=optional)
        if how in ("semi", "anti"):
            pairs = catalyst.changed(joined, joinType=catalyst.join_type("inner"))
            digest, level = self._level(Tagged(pairs, right.tags, trial), self._keys(left), None)
            if how == "anti":  # only a row that it dropped has matches
                level.has_rows, level.is_context = False, True
            tags = (*left.tags, Tag(digest.toAttribute(), level))
            return Tagged(catalyst.widened(joined, [digest]), tags, trial)
        tags = tuple(
            t._replace(column=t.column.withNullability(True)) for t in left.tags + right.tags
        )
        if how == "full" and left.trial is not None and right.trial is not None:
            both = (side.trial.withNullability(True) for side in (left, right))
            either = catalyst.named(catalyst.make("Coalesce", catalyst.seq(both)))
            return Tagged(catalyst.widened(joined, [either]), tags, either.toAttribute())
        return Tagged(joined, tags, trial)

    def _intersect(self, plan: Java, left: Tagged, right: Tagged) -> Tagged:
        return self._compared(plan, "LeftSemi", left, right)

    def _except(self, plan: Java, left: Tagged, right: Tagged) -> Tagged:
        return self._compared(plan, "LeftAnti", left, right)

    def _compared(self, plan: Java, how: str, left: Tagged, right: Tagged) -> Tagged:
        """Rewrites INTERSECT or EXCEPT as Spark does: a join on every column, then distinct."""
        if plan.isAll():
            return self._opaque(plan)
        catalyst = self.catalyst
        condition = catalyst.literal(True)
        for one, other in zip(
            items(plan.left().output()), items(plan.right().output()), strict=True
        ):
            condition = catalyst.make("And", condition, catalyst.make("EqualNullSafe", one, other))
        join = catalyst.join(plan.left(), plan.right(), how, condition)
        return self._distinct(plan.left(), self._join(join, left, right))

    def _require_keys(self) -> None:
        """Keeps trials in separate queries if an aggregate has no keys, and so always one row."""
        self.separable &= not self._has_total


Memo = dict[Java, tuple[Tagged, dict[str, Any]]]  # with the tagger's fields at that point


def _copied(fields: dict[str, Any]) -> dict[str, Any]:
    return {n: e.copy() if isinstance(e, list | set | dict) else e for n, e in fields.items()}


def join_keys(join: Java) -> list[tuple[Java, Java]]:
    """Returns the pairs of expressions that the join requires to be equal, left first."""
    sides = join.left().outputSet(), join.right().outputSet()
    pairs = []
    for test in (each for whole in items(join.condition().toList()) for each in conjuncts(whole)):
        if test.nodeName() in ("EqualTo", "EqualNullSafe"):
            for pair in (test.left(), test.right()), (test.right(), test.left()):
                used = [each.references() for each in pair]
                if all(u.nonEmpty() and u.subsetOf(s) for u, s in zip(used, sides, strict=True)):
                    pairs.append(pair)
    return pairs


def hidden(rows: Tagged) -> list[Java]:
    return [*(tag.column for tag in rows.tags), *_trial(rows)]


def _row_number(plan: Java) -> Java | None:
    """Returns the column that numbers the rows, if the node is a source."""
    output = plan.output()
    return output.head() if output.nonEmpty() and output.head().name().startswith(ROW) else None


def _step_of(row_number: Java) -> int:
    return int(row_number.name().removeprefix(ROW))


def sources_within(plan: Java) -> Iterator[tuple[int, Java]]:
    """Yields the step and the node of each source that the plan or its subqueries read."""
    pending = [plan]
    while pending:
        if (row := _row_number(node := pending.pop())) is None:
            pending += items(node.children()) + items(node.subqueries())
        else:
            yield _step_of(row), node


def leaves_within(plan: Java) -> Iterator[tuple[int, Java]]:
    """Yields the step and the relation of each trial's source that the plan or a subquery reads."""
    for part in plan, *items(plan.subqueriesAll()):
        for leaf in items(part.collectLeaves()):
            if (row := _row_number(leaf)) is not None:
                yield _step_of(row), leaf


def _levels(rows: Tagged) -> list[Level]:
    return [tag.owner for tag in rows.tags if isinstance(tag.owner, Level)]


def _trial(rows: Tagged) -> list[Java]:
    return [] if rows.trial is None else [rows.trial]


def _is_evaluable(expression: Java) -> bool:
    return expression.nodeName() not in ("SortOrder", "NamedArgumentExpression")
