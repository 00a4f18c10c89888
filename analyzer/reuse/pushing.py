"""Pushes the difference between two plans later, until it can be applied to a stored result.

Both plans are evaluated on a symbolic record. Wherever the new plan's records can be written as
a function of the old plan's, that function is a `Late`. Filters pass filters and maps, and a
changed step meets its old version, by that one test; each keyed operator has a rule of its own.
"""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..expressions import ADD, MAX, MIN
from ..steps import Combine, Each, Fetch, Group, Join, Route, Stored, Text
from . import terms
from .functions import LONGEST_TERM
from .terms import Kind

if TYPE_CHECKING:  # a cluster's executors apply a `Late`, and may lack networkx
    from .outline import Outline, OutlineStep

KEY, VALUE = "x[0]", "x[1]"
DEEPEST = 40  # steps other than element-wise ones that an edit is pushed past
LONGEST_RUN = 24  # element-wise steps in a row. The time to compare two runs grows steeply
# The ways from a changed key or value to a result that can be updated in one piece.
_WAYS = [
    (Combine, Route, Fetch, Combine),
    (Route, Fetch, Group),
    (Route, Fetch, Group, Each),
]
_SAFE_SIDES = {"inner": (0, 1), "left": (0,), "anti": (0,), "right": (1,), "full": ()}
_DISTRIBUTING = {
    ADD: r"v \* -?\d+|-?\d+ \* v|-v|v << \d+",
    MIN: r"v [-+] -?\d+|-?\d+ \+ v|v \* [1-9]\d*|[1-9]\d* \* v",
}
_DISTRIBUTING[MAX] = _DISTRIBUTING[MIN]


class Event(NamedTuple):
    kind: Literal["value", "keep", "each"]  # evaluate; drop the record unless true; iterate
    term: str
    risky: bool = False  # it might raise, so it must see every record that it would have seen
    step: int = -1


@dataclass(frozen=True)
class Late:
    """Makes the new plan's records of the old plan's: `events` in order, then `record`."""

    kind: Kind = None  # of the old records
    events: tuple[Event, ...] = ()
    record: str = "x"
    key: str | None = None  # the new key, if records must be partitioned and ordered anew
    way: tuple[type, ...] = ()  # the operators since then, or since a value changed in a fold
    reductions: tuple[object, ...] = ()  # of the folds among those
    exact_keys: bool = False  # it holds only for keys that equal nothing of another type
    rules: tuple[str, ...] = ()

    @property
    def changes_nothing(self) -> bool:
        return not self.events and self.record == "x" and not self.way

    @property
    def applies(self) -> bool:
        return not self.way or self.way in _WAYS

    def part(self, index: int) -> str:
        return terms.simplify(f"({self.record})[{index}]")

    def by(self, *rules: str) -> Late:
        return dataclasses.replace(self, rules=tuple(dict.fromkeys([*self.rules, *rules])))

    def onward(self, operator: type) -> Late | None:
        way = (*self.way, operator)
        possible = any(way == each[: len(way)] for each in _WAYS)
        return dataclasses.replace(self, way=way) if possible else None


class Pusher:
    def __init__(self, new: Outline, old: Outline, dropped_none: Callable[[int], bool]) -> None:
        """`dropped_none` tells whether an old filter kept every record."""
        self.new, self.old, self.dropped_none = new, old, dropped_none
        self._found: dict[tuple[int, int], Late | None] = {}

    def late(self, new: int, old: int, depth: int = 0) -> Late | None:
        if (new, old) not in self._found:
            self._found[new, old] = None
            with contextlib.suppress(SyntaxError, RecursionError):  # a term too deep for Python
                self._found[new, old] = self._relate(new, old, depth) if depth < DEEPEST else None
        return self._found[new, old]

    def _relate(self, new: int, old: int, depth: int) -> Late | None:
        if not (self.new[new].deep and self.old[old].deep):
            return None
        if self.new[new].deep == self.old[old].deep:
            return Late(self._kind(old))
        (start, run), (old_start, old_run) = (
            self.new.run_ending_at(new),
            self.old.run_ending_at(old),
        )
        if run or old_run:
            late = self.late(start.id, old_start.id, depth + 1)
            return late and self._through_run(late, run, old_run)
        if start.own != old_start.own or len(start.parents) != len(old_start.parents):
            return None
        pairs = zip(start.parents, old_start.parents, strict=True)
        sides = [self.late(mine, theirs, depth + 1) for mine, theirs in pairs]
        changed = [at for at, side in enumerate(sides) if not side or not side.changes_nothing]
        if not sides or len(changed) > 1 or not (late := sides[changed[0] if changed else 0]):
            return None
        if changed:
            late = _through(late, start, changed[0])
        return late and dataclasses.replace(late, kind=self._kind(old))

    def _kind(self, step: int, depth: int = 0) -> Kind:
        start, run = self.old.run_ending_at(step)
        kind: Kind = None
        if isinstance(start.operator, Text):
            kind = str if start.operator.unicode else None
        elif isinstance(start.operator, Stored | Route | Fetch | Combine | Group | Join):
            sides = {self._kind(p, depth + 1) for p in start.parents} if depth < 8 else {None}
            kind = sides.pop() if len(sides) == 1 else None
            if not isinstance(start.operator, Stored):
                key, value = kind if isinstance(kind, tuple) and len(kind) == 2 else (None, None)
                same = isinstance(start.operator, Route | Fetch) or start.reduction is not None
                kind = (key, value if same and value is not bool else None)
        evaluated = _evaluate(run, "x", kind)
        return terms.kind_of(evaluated[1], evaluated[2]) if evaluated else None

    def _through_run(
        self, late: Late, run: list[OutlineStep], old_run: list[OutlineStep]
    ) -> Late | None:
        if any(step.is_lazy for step in run + old_run):
            return None
        shared = 0
        while shared < min(len(run), len(old_run)) and run[shared].deep == old_run[shared].deep:
            shared += 1
        if any(step.facts.mutates for step in run[shared:] + old_run[shared:]):
            return None
        if any(step.facts.mutates for step in run[:shared]):
            late, run, old_run = (
                Late(self._kind(old_run[shared - 1].id)),
                run[shared:],
                old_run[shared:],
            )
        mine, theirs = _evaluate(run, late.record, late.kind), _evaluate(old_run, "x", late.kind)
        if not mine or not theirs:
            return None
        extra = self._extra([*late.events, *mine[0]], theirs[0], theirs[2])
        if extra is None:
            return None
        wanted = [mine[1], late.key or "None", *(event.term for event in extra)]
        found = [each for term in wanted if (each := terms.express(term, theirs[1]))]
        if len(found) < len(wanted):
            return None
        events = tuple(e._replace(term=term) for e, term in zip(extra, found[2:], strict=True))
        kind = terms.kind_of(theirs[1], theirs[2])
        key = late.key and found[1]
        late = dataclasses.replace(late, kind=kind, events=events, record=found[0], key=key)
        if filters := [event.step for event in events if event.kind == "keep"]:
            passed = [step.operator for step in run if step.id > min(filters)]
            kinds = {each.kind for each in passed if isinstance(each, Each)}
            late = late.by(
                *["filter past filter"] * ("filter" in kinds and bool(_drops(theirs[0])))
            )
            late = late.by(*["filter past map"] * bool(kinds & {"map", "flat"}))
        if late.way:
            return None if _drops(theirs[0]) else late.onward(Each)
        return late

    def _extra(
        self, events: Sequence[Event], old_events: Sequence[Event], kinds: terms.Kinds
    ) -> list[Event] | None:
        """Returns what the new run does beyond the old, if it drops all that the old dropped."""
        extra: list[Event] = []
        safe: set[str] = set()
        left = list(old_events)

        def next_drop() -> Event | None:
            while left:
                safe.update(terms.certain(left[0].term))
                if left[0].kind != "value":
                    return left[0]
                left.pop(0)
            return None

        def pass_drop() -> bool:
            drop = left.pop(0)
            harmless = drop.kind == "keep" and self.dropped_none(drop.step)
            return harmless or not any(event.risky for event in extra)

        for event in events:
            drop = next_drop()
            risks = terms.risks(event.term, safe, kinds)
            if drop and drop[:2] == event[:2]:
                if not pass_drop():
                    return None
            elif event.kind == "each":
                return None
            elif event.kind == "keep":
                risky = bool(risks) or not terms.has_truth(event.term, kinds)
                extra.append(event._replace(risky=risky))
            else:
                extra += [event._replace(term=risk, risky=True) for risk in risks]
            safe.update(terms.certain(event.term))
            # An old filter that now stands earlier has been applied already.
            while (drop := next_drop()) and (early := [e for e in extra if e[:2] == drop[:2]]):
                if not pass_drop():
                    return None
                extra.remove(early[0])
        return None if next_drop() else extra


def _drops(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if event.kind != "value"]


def _evaluate(
    run: Sequence[OutlineStep], record: str, kind: Kind
) -> tuple[list[Event], str, terms.Kinds] | None:
    """Returns what the steps evaluate, the record that comes out, and the kinds of the symbols."""
    if len(run) > LONGEST_RUN:
        return None
    events: list[Event] = []
    kinds = {"x": kind}
    for step in run:
        each = step.operator
        assert isinstance(each, Each)
        term = terms.instantiate(each.template, step.facts.term, record)
        if each.kind == "pair":
            term = f"(unpacked({term}, 2)[0], unpacked({term}, 2)[1])"
        simple, aside = terms.simplify(term), terms.set_aside(term)
        if len(simple) > 4 * LONGEST_TERM:
            return None
        events += [Event("value", part, step=step.id) for part in aside]
        if each.kind == "filter":
            events += [Event("keep", part, step=step.id) for part in terms.conjuncts(simple)]
        elif each.kind == "flat":
            events.append(Event("each", simple, step=step.id))
            item = f"item{len(kinds) - 1}"
            kinds[item] = str if terms.kind_of(simple, kinds) in (str, terms.WORDS) else None
            record = terms.simplify(terms.instantiate(each.each, "a", record, item))
        else:
            events.append(Event("value", simple, step=step.id))
            record = terms.mark_fields(simple)
    return events, record, kinds


def _through(late: Late, step: OutlineStep, side: int) -> Late | None:
    """Returns the same edit after a step that is not element-wise, if a rule allows."""
    operator = step.operator
    if step.facts.keeps_state:  # so what it makes of one key may depend on the others
        return None
    if isinstance(operator, Stored) and not late.way:
        return late
    if isinstance(operator, Fetch):
        return late.onward(Fetch) if late.way else late
    key, value = late.part(0), late.part(1)
    if isinstance(operator, Route):
        if key == KEY:
            return late.onward(Route) if late.way else late
        hashed = not step.facts.digest
        return dataclasses.replace(late, key=key).onward(Route) if hashed else None
    if not isinstance(operator, Combine | Group | Join):
        return None
    if not terms.reads_only(key, 0) or (value != VALUE and not _distributes(value, step)):
        return None
    # That a distributing map cannot raise is checked on the stored values.
    events = tuple(event for event in late.events if event[:2] != ("value", value))
    if not all(terms.reads_only(event.term, 0) for event in events):
        return None
    seeing = any(map(terms.sees_types, [key, *(event.term for event in events)]))
    blurred = seeing and not (isinstance(late.kind, tuple) and terms.has_exact_kind(late.kind[0]))
    late = dataclasses.replace(late, events=events, exact_keys=blurred)
    past = {Combine: "aggregation", Group: "grouping", Join: "join"}[type(operator)]
    late = late.by(*[f"key filter past {past}"] * any(event.kind == "keep" for event in events))
    late = late.by(*["value map past aggregation"] * (value != VALUE))
    if isinstance(operator, Combine):
        if not late.way and not blurred and late.record in ("x", f"({KEY}, {VALUE})"):
            return late
        late = dataclasses.replace(late, reductions=(*late.reductions, step.reduction))
        return dataclasses.replace(late, key=None if key == KEY else key).onward(Combine)
    if isinstance(operator, Join):
        safe = side in _SAFE_SIDES[operator.how] and not any(event.risky for event in events)
        return late if safe and key == KEY and not late.way and not blurred else None
    if len(step.parents) > 1 or blurred:
        return None
    return late.onward(Group) if late.way else late


def _distributes(value: str, step: OutlineStep) -> bool:
    pattern = _DISTRIBUTING.get(step.reduction) if isinstance(step.reduction, int) else None
    return bool(pattern and re.fullmatch(pattern, value.replace(VALUE, "v")))
