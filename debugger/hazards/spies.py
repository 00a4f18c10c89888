"""Strings that tell when they are put in order, and whether numbers came out wrongly."""

import contextlib
import copy
import operator
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...analyzer.fields import DEPTH
from ...rewriter.code import Instruction

NUMERAL = re.compile(r"\s*[-+]?(\d{1,15}(\.\d*)?|\.\d+)\s*", re.ASCII)
_PADDED = re.compile(r"\s*0\d")
STRAYS = 2
KEPT = 4000  # comparisons of one field at one place
_CUTTING = (
    "strip",
    "lstrip",
    "rstrip",
    "replace",
    "lower",
    "upper",
    "removeprefix",
    "removesuffix",
)
_SPLITTING = ("split", "rsplit", "partition", "rpartition")


@dataclass
class Comparisons:
    """Those of one field at one place."""

    pairs: list[tuple[str, str]] = field(default_factory=list)

    @property
    def strings(self) -> set[str]:
        return {plain(each) for pair in self.pairs for each in pair}

    def wrong(self) -> tuple[str, str] | None:
        """A pair whose first is above its second as text, and below it as a number."""
        strings = self.strings - {""}
        numerals = {each for each in strings if NUMERAL.fullmatch(each)}
        # A stray or two, such as a header and "n/a", do not make a field a text.
        if len(strings - numerals) > min(STRAYS, len(numerals) // 4):
            return None
        if any(map(_PADDED.match, numerals)):
            return None
        for pair in self.pairs:
            low, high = sorted(pair, key=plain)
            if numerals >= {plain(low), plain(high)} and float(high) < float(low):
                return high, low
        return None


@dataclass
class Log:
    files: Container[str]  # the user's
    seen: dict[tuple[Instruction | None, str], Comparisons] = field(
        default_factory=lambda: defaultdict(Comparisons)
    )

    def note(self, spy: "Spy", other: str) -> None:
        frame: Any = sys._getframe(2)
        while frame and frame.f_code.co_filename not in self.files:
            frame = frame.f_back
        pairs = self.seen[(frame.f_code, frame.f_lasti) if frame else None, spy.field].pairs
        if len(pairs) < KEPT:
            pairs.append((spy, other))

    def spied(self, value: Any, owner: object, path: str = "") -> Any:
        """A copy in which every string is a spy."""
        kind = type(value)
        if kind is str:
            return Spy.of(value, self, owner, path)
        if path.count("/") >= DEPTH:
            return value
        if kind is dict:
            return {k: self.spied(part, owner, f"{path}/{k}") for k, part in value.items()}
        if isinstance(value, list | tuple | set):
            items = [
                self.spied(part, owner, f"{path}/{index if isinstance(value, tuple) else '*'}")
                for index, part in enumerate(value)
            ]
            if kind in (list, tuple, set):
                return kind(items)
            if isinstance(value, tuple):  # a named tuple or a Row
                built = tuple.__new__(kind, items)
                getattr(built, "__dict__", {}).update(getattr(value, "__dict__", {}))
                return built
        elif not (isinstance(value, str | Mapping) or callable(value)):
            names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
            with contextlib.suppress(TypeError, AttributeError):
                twin = copy.copy(value) if names else value
                for name in names:
                    part = self.spied(getattr(value, name), owner, f"{path}/{name}")
                    object.__setattr__(twin, name, part)
                return twin
        return value


class Spy(str):
    log: Log
    owner: object  # stands for the record that held it
    field: str
    original: str

    @classmethod
    def of(cls, text: str, log: Log, owner: object, field: str) -> "Spy":
        spy = cls(text)
        spy.log, spy.owner, spy.field, spy.original = log, owner, field, text
        return spy

    def __deepcopy__(self, _: object) -> "Spy":
        return self

    def __getitem__(self, index: Any) -> str:
        return Spy.of(self.original[index], self.log, self.owner, f"{self.field}[]")


def plain(text: str) -> str:
    return text.original if isinstance(text, Spy) else text


def _methods() -> Iterator[tuple[str, Callable[..., Any]]]:
    def ordering(compare: Callable[[str, str], bool]) -> Callable[..., Any]:
        def method(self: Spy, other: Any) -> Any:
            if not isinstance(other, str):
                return NotImplemented
            self.log.note(self, other)
            return compare(self.original, plain(other))

        return method

    def deriving(name: str) -> Callable[..., Any]:
        def method(self: Spy, *arguments: Any, **keywords: Any) -> Any:
            result = getattr(self.original, name)(*arguments, **keywords)
            return self.log.spied(result, self.owner, self.field)

        return method

    yield from ((f"__{n}__", ordering(getattr(operator, n))) for n in ("lt", "le", "gt", "ge"))
    yield from ((name, deriving(name)) for name in (*_CUTTING, *_SPLITTING))


for _name, _method in _methods():
    setattr(Spy, _name, _method)
