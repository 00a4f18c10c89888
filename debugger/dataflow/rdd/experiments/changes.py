"""Watches objects while functions run, to find the instruction that changes one."""

import ast
import contextlib
import sys
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from .....analyzer.display import show
from .....analyzer.values import has_repr, is_constant, parts
from .....rewriter.code import Instruction

DEPTH = 4
WIDTH = 50  # items looked at in each container
MOST_WATCHED = 300
MOST_INSTRUCTIONS = 20_000
_CHANGERS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop"),
    *("popitem", "popleft", "remove", "reverse", "setdefault", "sort", "subtract", "update"),
    *("heappush", "heappop", "heappushpop", "heapreplace", "shuffle", "insort"),
    *("difference_update", "intersection_update"),
}


class SeenChange(NamedTuple):
    instruction: Instruction
    target: int  # the object's id
    before: str
    after: str


def may_change(node: ast.AST) -> bool:
    """Returns whether the code may change an object in place."""
    match node:
        case ast.Subscript(ctx=context) | ast.Attribute(ctx=context) if not isinstance(
            context, ast.Load
        ):
            return True
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)):
            return name in _CHANGERS
    return isinstance(node, ast.AugAssign)


def mutables(value: Any, depth: int = 0) -> Iterator[Any]:
    """Yields the objects within that can change, outermost first."""
    if is_constant(value) or isinstance(value, ModuleType) or callable(value) or depth > DEPTH:
        return
    held = parts(value)
    if isinstance(value, set) or (held is not None and not isinstance(value, tuple)):
        yield value
    for _, part in zip(range(WIDTH), (held or {}).values(), strict=False):
        yield from mutables(part, depth + 1)


@dataclass
class ObjectWatcher:
    files: Container[str]  # whose instructions are followed
    changes: list[SeenChange] = field(default_factory=list)
    _states: dict[int, tuple[Any, object, str]] = field(default_factory=dict)
    _last: Instruction | None = None
    _left: int = MOST_INSTRUCTIONS

    def add(self, value: Any) -> set[int]:
        """Watches the objects within, and returns their ids."""
        found = {id(each): each for each in mutables(value)}
        for key, each in found.items():
            if key not in self._states and len(self._states) < MOST_WATCHED:
                self._states[key] = each, _state(each), _shown(each)
        return set(found)

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        earlier = sys.gettrace()
        # Python 3.12 reports instructions only if some frame has asked for them before `settrace`.
        sys._getframe().f_trace_opcodes = True
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename not in self.files or self._left <= 0:
            return None
        frame.f_trace_opcodes = True
        if event != "call":
            self._left -= 1
            self._look()
            self._last = (frame.f_code, frame.f_lasti) if event == "opcode" else self._last
        return self._trace

    def _look(self) -> None:
        for key, (value, state, shown) in self._states.items():
            if (now := _state(value)) != state:
                self._states[key] = value, now, _shown(value)
                if self._last:
                    self.changes.append(SeenChange(self._last, key, shown, self._states[key][2]))


def _state(value: Any) -> object:
    """Returns a value that changes when the object does, and not when one within it does."""
    if isinstance(value, set):
        return len(value)
    if hasattr(value, "tobytes"):
        return value.tobytes()
    held = parts(value) or {}
    items = zip(range(WIDTH), held.items(), strict=False)
    return len(held), [(k, repr(v) if is_constant(v) else id(v)) for _, (k, v) in items]


def _shown(value: Any) -> str:
    return show(value if has_repr(value) else parts(value), 80)
