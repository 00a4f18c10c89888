"""Strings that note when they are put in order."""

import contextlib
import copy
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from typing import Any

from .....analyzer.detectors.observations import Compared
from .....analyzer.fields import DEPTH
from .....analyzer.search.records import Ref
from .....rewriter.code import Instruction
from .....runner.stages.scope import TRAPPED

KEPT = 4000  # comparisons of one field at one place
_DERIVING = """strip lstrip rstrip replace lower upper removeprefix removesuffix split rsplit
partition rpartition""".split()


class ComparisonLog:
    def __init__(self, files: Container[str]) -> None:
        self._files = files  # the user's
        self.pairs: dict[tuple[Instruction | None, str], list[tuple[Compared, Compared]]]
        self.pairs = defaultdict(list)  # by the place and the field

    def note(self, one: Compared, other: Compared) -> None:
        frame: Any = sys._getframe(2)
        while frame and frame.f_code.co_filename not in self._files:
            frame = frame.f_back
        pairs = self.pairs[(frame.f_code, frame.f_lasti) if frame else None, one.path]
        if len(pairs) < KEPT:
            pairs.append((one, other))

    def tracked(self, value: Any, record: Ref | None, path: str = "") -> Any:
        """Returns a copy in which every string is tracked, as far as its types allow."""
        kind = type(value)
        if kind is str:
            text = TrackedString(value)
            text.log, text.plain = self, Compared(value, record, path)
            return text
        if path.count("/") >= DEPTH or isinstance(value, str) or callable(value):
            return value
        if kind is dict:
            return {k: self.tracked(part, record, f"{path}/{k}") for k, part in value.items()}
        with contextlib.suppress(*TRAPPED):  # the user's class may refuse to be copied
            if isinstance(value, tuple):  # perhaps a named tuple or a Row
                items = (self.tracked(part, record, f"{path}/{n}") for n, part in enumerate(value))
                built = tuple.__new__(kind, items)
                getattr(built, "__dict__", {}).update(getattr(value, "__dict__", {}))
                return built
            if kind in (list, set):
                return kind(self.tracked(part, record, f"{path}/*") for part in value)
            names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
            if names and not isinstance(value, list | set | Mapping):
                built = copy.copy(value)
                for name in names:
                    part = self.tracked(getattr(value, name), record, f"{path}/{name}")
                    object.__setattr__(built, name, part)
                return built
        return value


class TrackedString(str):
    log: ComparisonLog
    plain: Compared

    def __deepcopy__(self, _: object) -> "TrackedString":
        return self

    def __getitem__(self, index: Any) -> Any:
        text, record, path = self.plain
        return self.log.tracked(text[index], record, f"{path}[]")


def _ordering(compare: Callable[[str, str], bool]) -> Callable[..., Any]:
    def method(self: TrackedString, other: Any) -> Any:
        if not isinstance(other, str):
            return NotImplemented
        other = other.plain if isinstance(other, TrackedString) else Compared(other)
        self.log.note(self.plain, other)
        return compare(self.plain.text, other.text)

    return method


def _deriving(name: str) -> Callable[..., Any]:
    def method(self: TrackedString, *arguments: Any, **keywords: Any) -> Any:
        text, record, path = self.plain
        return self.log.tracked(getattr(text, name)(*arguments, **keywords), record, path)

    return method


for _name in "lt", "le", "gt", "ge":
    setattr(TrackedString, f"__{_name}__", _ordering(getattr(operator, _name)))
for _name in _DERIVING:
    setattr(TrackedString, _name, _deriving(_name))
