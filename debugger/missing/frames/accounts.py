"""Says why a filter or a join dropped some rows."""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ....analyzer.display import show
from ....analyzer.mismatches import closest, contrast, is_null, mismatches, near_match, normal
from ....rewriter.edits.edit import Change, Edit, put
from ....rewriter.sites import Site
from ....rewriter.source import Splice
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.session import Java
from ....runner.dataframe.catalyst.tagging import Gate, Spot, Tagged, join_keys
from ....runner.dataframe.terms import Term
from ...dataflow.dataframe.columns import Columns
from ...dataflow.dataframe.spelling import function
from ...dataflow.dataframe.trees import Tree, Values, evaluated
from ..loss import Loss

LOOKED_AT = 5000  # lost rows
TRACED = 10  # of those, whose inputs are listed
KEYS = 500_000  # of a join's other side
_EQUALITIES = ("EqualTo", "EqualNullSafe", "In")


class Account:
    """Of the rows that one gate dropped: those that are `wanted`, or else any."""

    def __init__(
        self,
        columns: Columns,
        replay: Replay,
        gate: int,
        wanted: Callable[[Tagged], Java] | None = None,
    ) -> None:
        self.columns, self.replay, self._is_chosen = columns, replay, bool(wanted)
        self._wanted = wanted or (lambda _: replay.catalyst.literal(True))
        self.catalyst, self.gate = replay.catalyst, replay.tagger.gates[gate]
        self.step = columns.step_of(self.gate.node)
        self.where = columns.where(self.step)

    def loss(self) -> Loss | None:
        loss = self._filter() if self.gate.kind == "filter" else self._join()
        if loss and self.step.id in self.columns.places:
            site = self.columns.site_of_step(self.step)
            score = 0.5 if loss.operations else 1.0
            loss.operations.append(self.columns.program.operation(site, score))
            loss.sites.append(site)
        return loss

    def outer(self) -> Loss | None:
        """Of rows that an outer join kept without a partner."""
        how = self.gate.node.joinType().toString() if self.gate.kind == "join" else ""
        for side in {"LeftOuter": [0], "RightOuter": [1], "FullOuter": [0, 1]}.get(how, []):
            if self._keys and (lost := self._unmatched(side, "anti")):
                return self._without_partner(side, lost, _keys_of(lost))
        return None

    def _begin(self, lost: Rows, shown: Sequence[int]) -> Loss:
        whom = f"{len(lost):,}{' or more' * (len(lost) == LOOKED_AT)} rows"
        whom = "a row" if len(lost) == 1 else whom
        what = f"{self.where} dropped {whom}{' that would have made it' * self._is_chosen}"
        inputs = self.replay.origins(lost[list(shown[:TRACED])])
        cause = f"{self.step.method} dropped the rows"
        return Loss(what, cause, set(), inputs, call=call_of(self.columns, self.step))

    def _filter(self) -> Loss | None:
        make, (rows,) = self.catalyst.make, self.gate.sides
        root = Tree(self.gate.node.condition())
        fails = make("Not", make("EqualNullSafe", root.java, self.catalyst.literal(True)))
        where = make("And", self._wanted(rows), fails)
        lost, values = evaluated(self.replay, Spot(rows, []), [root], where, LOOKED_AT)
        if not values:
            return None
        tests = root.conjuncts()
        deciding = [next((t for t in tests if each.get(t) is not True), root) for each in values]
        hints = [_near_miss(*each) for each in zip(deciding, values, strict=True)]
        first = next((at for at, hint in enumerate(hints) if hint), 0)
        test, seen = deciding[first], values[first]
        alike = [at for at in range(len(lost)) if (deciding[at], hints[at]) == (test, hints[first])]
        loss = self._begin(lost, alike)
        if site := self._site(tests, test):
            described = [test.describe(seen, site.code)]
            loss.operations = [self.columns.program.operation(site, 1.0, described, "dropped it")]
            loss.sites = [site]
        loss.notes = [_verdict(test, seen), *filter(None, [hints[first]])]
        loss.is_near_miss = bool(hints[first])
        if hints[first] and site:
            loss.edits = [(each,) for each in self._respelt(site, test, seen)]
        return loss

    def _site(self, tests: list[Tree], test: Tree) -> Site | None:
        if site := self.columns.texts.site(test.fragment):
            return site
        terms = [each for root in self.columns.roots(self.step) for each in self._conjuncts(root)]
        if len(terms) == len(tests) and test in tests:
            term = terms[tests.index(test)]
            return self.columns.site(term) if term in self.columns.places else None
        return None

    def _conjuncts(self, term: int) -> list[int]:
        made = self.columns.terms[term]
        if made.method not in ("__and__", "__rand__"):
            return [term]
        return [each for used in made.uses for each in self._conjuncts(used)]

    def _respelt(self, site: Site, test: Tree, values: Values) -> Iterator[Edit]:
        """The literal as the data has it."""
        module = self.columns.program.module(site.file)
        for value, wanted in _twins(test, values):
            if module and isinstance(wanted, str) and site.code.count(wanted) == 1:
                start = module.extent(site)[0] + site.code.index(wanted)
                change = put("constant", 1, (start, start + len(wanted)), str(value))
                yield change.at(module, site, False)

    def _join(self) -> Loss | None:
        """A slip is blamed on the side that has more rows, as the other is a table to look in."""
        how, sides = self.gate.node.joinType().toString(), self.gate.sides
        losing = {"LeftOuter": [1], "RightOuter": [0], "LeftSemi": [0], "LeftAnti": [0]}
        for side in sorted(losing.get(how, [0, 1]), key=lambda at: -self._size(sides[at])):
            if lost := self._unmatched(side, "semi" if how == "LeftAnti" else "anti"):
                keys = _keys_of(lost)
                if how != "LeftAnti" and keys:
                    return self._without_partner(side, lost, keys)
                loss = self._begin(lost, range(len(lost)))
                said = "also has a match for it" if how == "LeftAnti" else "has no match for it"
                loss.notes.append(f"The other side {said}.")
                return loss
        return None

    def _size(self, rows: Tagged) -> int:
        run = self.columns.run
        steps = (tag.owner for tag in rows.tags if isinstance(tag.owner, int))
        return max((len(run.source(run.recording.term_of(s)).all) for s in steps), default=0)

    @functools.cached_property
    def _keys(self) -> list[tuple[Java, Java]]:
        return join_keys(self.gate.node)

    def _unmatched(self, side: int, how: str) -> Rows:
        own, other = self.gate.sides[side], self.gate.sides[1 - side]
        kind = self.catalyst.join_type(how)
        plan = self.catalyst.changed(self.gate.node, left=own.plan, right=other.plan, joinType=kind)
        keys = [Tree(pair[side]).bare.java for pair in self._keys]
        return self.replay.query(Tagged(plan, own.tags), keys, self._wanted(own), LOOKED_AT)

    def _without_partner(self, side: int, lost: Rows, keys: list[Any]) -> Loss:
        other = self.gate.sides[1 - side]
        columns = [Tree(pair[1 - side]).bare.java for pair in self._keys]
        found = self.replay.query(other, columns, None, KEYS)
        others = {key: at for at, key in enumerate(_keys_of(found))}
        by_spelling = {normal(each): each for each in others if not is_null(each)}
        twins = ((key, by_spelling.get(normal(key), key)) for key in keys)
        key, near = next(((key, near) for key, near in twins if near != key), (keys[0], keys[0]))
        loss = self._begin(lost, [at for at, each in enumerate(keys) if each == key])
        named = "null" if key is None else show(key, 80)
        alone = f"At the {self.where}, the key {named} has no match"
        if near != key:
            loss.notes = [f"{alone}. The nearest on the other side is {contrast(key, near)}."]
            loss.partners, loss.is_near_miss = self.replay.origins(found[[others[near]]]), True
            loss.edits = list(self._cleanings(key, near))
        elif is_null(key):
            loss.notes = [f"{alone}: a null key equals nothing, not even another null."]
        elif others:
            nearest = closest(key, others)
            words = (
                "The nearest on the other side is" if nearest else "The other side has keys like"
            )
            loss.notes = [f"{alone}. {words} {show((nearest or [*others])[0], 80)}."]
        else:
            loss.notes = [f"{alone}: the other side is empty."]
        condition = Tree(self.gate.node.condition().get())
        if site := self.columns.texts.site(condition.fragment):
            loss.operations = [self.columns.program.operation(site, 1.0, [], "dropped it")]
        return loss

    def _cleanings(self, key: Any, near: Any) -> Iterator[tuple[Edit, ...]]:
        """Edits that spell a key alike on both sides."""
        place, found = self.columns.places.get(self.step.id), set(mismatches(key, near))
        names = [name for slip, name in (("case", "lower"), ("space", "trim")) if slip in found]
        if not (place and isinstance(key, str) and found <= {"case", "space"}):
            return
        module, node = place
        calls = [function(module, name) for name in names]
        opening, closing = "".join(f"{name}(" for name, _ in calls), ")" * len(calls)
        condition = Tree(self.gate.node.condition().get())
        splices: list[Splice] = []
        if site := self.columns.texts.site(condition.fragment):
            sides = (
                f"{''.join(n + '(' for n in names)}{e.strip()}{closing}"
                for e in site.code.split("=")
            )
            if site.code.count("=") == 1:
                change = put("conversion", 1, module.extent(site), " = ".join(sides))
                yield (change.at(module, site, False),)
            return
        match node:
            case ast.Call(ast.Attribute(left, "join"), [right, *rest], keywords):
                match next(iter([*rest, *(k.value for k in keywords if k.arg == "on")]), None):
                    case ast.Constant(str(name)) | ast.List([ast.Constant(str(name))]):
                        text = f'.withColumn("{name}", {opening}"{name}"{closing})'
                        ends = (module.grouped(side)[1] for side in (left, right))
                        splices = [Splice(end, end, text) for end in ends]
                    case ast.Compare(one, [ast.Eq()], [other]):
                        splices = [
                            Splice(*module.span(each), f"{opening}{module.code(each)}{closing}")
                            for each in (one, other)
                        ]
        for chosen in (splices[:1], splices[1:], splices) if splices else ():
            change = Change("conversion", 1, (*calls[0][1], *chosen))
            yield (change.at(module, self.columns.site_of_step(self.step), False),)


def call_of(columns: Columns, step: Term) -> int:
    return columns.run.record.steps[columns.recording.steps[step.id]].call.id


def gates_of(columns: Columns, replay: Replay, step: Term) -> list[int]:
    gates: list[Gate] = replay.tagger.gates
    return [at for at, gate in enumerate(gates) if columns.step_of(gate.node) is step]


def _keys_of(rows: Rows) -> list[Any]:
    """An array or a struct is known by its text."""
    keys = (tuple(str(v) if isinstance(v, list | dict) else v for v in e) for e in rows.listed())
    return [each if len(each) > 1 else each[0] for each in keys if each]


def _verdict(test: Tree, values: Values) -> str:
    if test not in values:
        return "The condition was not true."
    nulls = " and ".join(name for name, value in test.columns(values).items() if value is None)
    if values[test] is not None:
        return f"The condition was false{f', with a null in {nulls}' * bool(nulls)}."
    why = f", because of a null in {nulls}" * bool(nulls)
    return f"The condition was null, not false{why}. A filter keeps only rows for which it is true."


def _twins(test: Tree, values: Values) -> Iterator[tuple[Any, Any]]:
    """A value, and a literal that it all but equals."""
    if test.kind in _EQUALITIES and values.get(test) is False:
        parts = [each.bare for each in test.operands]
        wanted = [values.get(each) for each in parts if each.kind == "Literal"]
        for value in (values.get(each) for each in parts if each.kind != "Literal"):
            yield from ((value, each) for each in near_match(value, wanted) if value is not None)


def _near_miss(test: Tree, values: Values) -> str:
    pairs = _twins(test, values)
    return next((f"{show(a, 80)} is compared with {contrast(a, b)}." for a, b in pairs), "")
