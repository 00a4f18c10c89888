"""What one part of an evaluation's value was computed from, within the same call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..evaluations import Evaluation, Path
from ..paths import follow, part_of, parts_of, written_path
from ..tables import UNKNOWN

DEEPEST = 2  # levels of an operand that are searched for an object


class Part(NamedTuple):
    of: Evaluation
    path: Path = ()

    @property
    def value(self) -> Any:
        return follow(self.of.value, self.path)


class Sources(NamedTuple):
    same: Part | None  # that has the same value
    others: Sequence[Part] = ()
    members: Sequence[Part] = ()  # the items that it merges, or was chosen among

    @property
    def every(self) -> list[Part]:
        return [*self.members, *([self.same] if self.same else ()), *self.others]


class Slicer:
    def __init__(self) -> None:
        self._places: dict[Evaluation, dict[int, list[Path]]] = {}

    def sources(self, part: Part) -> Sources:
        made, path = part
        conditions = _whole(made.conditions)
        if made.origin:
            source, prefix = made.origin
            return Sources(_nearest(source, prefix + path), _whole(made.operands) + conditions)
        if path and made.parts and path[0] in made.parts:
            item = made.parts[path[0]]
            # The conditions of a comprehension decide which items it has, and not what they are.
            conditions = [] if made.received and not made.earlier else conditions
            return Sources(_nearest(item, path[1:]) if item else None, conditions)
        if found := self._holding(part):
            is_chosen = made.kind == "operation"
            return Sources(found, conditions, _whole(made.received) if is_chosen else ())
        return Sources(None, _whole(made.operands) + conditions, _whole(made.received))

    def closure(self, start: Part) -> Iterator[Part]:
        seen, pending = {start}, [start]
        while pending:
            yield (part := pending.pop())
            fresh = [each for each in self.sources(part).every if each not in seen]
            seen.update(fresh)
            pending += fresh

    def made_by(self, part: Part) -> Part:
        """Returns the operation that made the value, as opposed to passing it on."""
        while (found := self.sources(part)).same and not (found.others or found.members):
            part = found.same
        return part

    def _holding(self, part: Part) -> Part | None:
        """Finds in an operand the very object that the value is, or that it lies within.

        Python shares small numbers and the like, so only a value that is known to come from an
        operand can be told by them.
        """
        made, path = part
        if not (path or made.kind == "item"):
            return None
        pools = [*made.received, *_containers(made.operands)]
        if path and made.kind == "construction" and len(pools) == 1 and _is_copy(made, pools[0]):
            return _nearest(pools[0], path)
        held = made.held
        for depth in range(len(path) + 1):
            held = follow(made.value, path[:depth]) if depth else held
            is_shared = _is_shared(held)
            if held is UNKNOWN or (is_shared and made.kind not in ("item", "construction")):
                return None
            if made.earlier and not depth:
                continue
            found = [(pool, at) for pool in pools for at in self._within(pool).get(id(held), ())]
            if len(found) == 1 or (found and not is_shared):
                pool, at = min(found, key=lambda each: len(each[1]))
                return _nearest(pool, at + path[depth:])
        return None

    def _within(self, whole: Evaluation) -> dict[int, list[Path]]:
        """Returns where each object is within a value, by its id."""
        if whole not in self._places:
            found = self._places[whole] = defaultdict(list, {id(whole.held): [()]})
            level: list[tuple[Path, Any]] = [((), whole.value)]
            for _ in range(DEEPEST):
                level = [((*at, key), e) for at, value in level for key, e in parts_of(value)]
                for at, each in level:
                    found[id(each)].append(at)
        return self._places[whole]


def written(part: Part) -> str:
    """Returns its code, with the last condition that chose it."""
    made, path = part
    is_computed = not (made.origin or made.parts or made.kind == "argument")
    text = (made.text or made.name) + written_path(made.value, path) * is_computed
    if not made.conditions or (made.received and not made.earlier):
        return text
    last = made.conditions[-1]
    outcome = "raised" if last.kind == "raised" else f"is {last.value}"
    return f"{text}, as {last.text} {outcome}"


def _whole(evaluations: Sequence[Evaluation]) -> list[Part]:
    """Leaves out what tells nothing, such as a function or a module."""
    return [Part(each) for each in evaluations if not _is_inert(each)]


def _is_inert(each: Evaluation) -> bool:
    while each.origin and not each.at:
        each = each.origin[0]
    return not (each.at or each.operands or each.kind == "argument")


def _nearest(made: Evaluation, path: Path) -> Part:
    """Passes over mere names, and over changes that left this part as it was."""
    while True:
        if made.origin and not (made.at or made.conditions):
            made, prefix = made.origin
            path = prefix + path
        elif path and made.earlier and _is_untouched(made, made.earlier, path[0]):
            made = made.earlier
        else:
            return Part(made, path)


def _is_untouched(change: Evaluation, earlier: Evaluation, key: Any) -> bool:
    if change.parts:
        return key not in change.parts
    before = part_of(earlier.value, key)
    is_known = before is not UNKNOWN and earlier.value is not earlier.held
    return is_known and before is part_of(change.value, key)


def _containers(operands: Sequence[Evaluation]) -> Iterator[Evaluation]:
    """Yields the operands, with those of an iterator or a view, such as `zip(a, b)`, for it."""
    pending = list(operands)[::-1]
    while pending:
        each = source = pending.pop()
        while source.origin and not source.origin[1]:
            source = source.origin[0]
        is_view = source.kind == "iterator" or type(each.held).__name__.startswith("dict_")
        if is_view and source.operands:
            pending += source.operands[::-1]
        elif not callable(each.held):
            yield each


def _is_copy(made: Evaluation, source: Evaluation) -> bool:
    """Returns whether it has the same parts under the same keys, as `list(values)` has."""
    own, others = list(parts_of(made.value)), list(parts_of(source.value))
    pairs = zip(own, others, strict=True)
    return len(own) == len(others) and all(a[1] is b[1] and a[0] == b[0] for a, b in pairs)


def _is_shared(value: Any) -> bool:
    if isinstance(value, str | tuple):
        return len(value) <= isinstance(value, str)
    return value is None or (isinstance(value, int) and -5 <= value <= 256)
