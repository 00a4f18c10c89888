"""The script's recorded calls of the DataFrame API, from which a plan is lifted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..steps import Call
from .types import Columns

# part: a reader, a window or grouped data; naming: what makes a view or registers a function.
Kind = Literal["frame", "column", "part", "udf", "naming"]


class CodeSpan(NamedTuple):
    """As a code object gives it: columns count bytes, and a chained call starts at its method."""

    line: int
    end_line: int
    column: int
    end_column: int


@dataclass(frozen=True, eq=False)
class Invocation:
    """One call. An argument that another call made is that call's invocation."""

    id: int  # greater than those of the calls that it uses
    kind: Kind
    call: Call
    owner: str = ""  # the module or class that has the function; empty for a method
    span: CodeSpan | None = None
    arguments: tuple[Any, ...] = field(default=(), repr=False)  # a method's receiver comes first
    keywords: Mapping[str, Any] = field(default_factory=dict, repr=False)
    uses: tuple["Invocation", ...] = field(default=(), repr=False)  # those among the arguments
    views: Mapping[str, "Invocation"] = field(default_factory=dict, repr=False)  # that SQL may name
    step: int = -1  # of a frame, in the run
    columns: Columns | None = None  # of a frame, as Spark gives them

    @property
    def method(self) -> str:
        return self.call.method

    @property
    def given(self) -> list[Any]:
        """The arguments after a method's receiver, with the items of a list in its place."""
        values = [*self.arguments[not self.owner :], *self.keywords.values()]
        return [item for each in values for item in listed(each)]

    def argument(self, position: int, *names: str) -> Any:
        """The one at that position, counted after a method's receiver, or of one of those names."""
        positional = self.arguments[not self.owner :]
        if position < len(positional):
            return positional[position]
        return next((self.keywords[name] for name in names if name in self.keywords), None)

    def parts(self) -> Iterator["Invocation"]:
        """The columns, windows and groupings that it is made of, the innermost first."""
        pending, found = list(self.uses), []
        while pending:
            if (each := pending.pop()).kind in ("column", "part"):
                found.append(each)
                pending += each.uses
        return reversed(found)

    def frames(self) -> list["Invocation"]:
        """Those whose rows it reads."""
        found: list[Invocation] = []
        for each in (*self.uses, *self.views.values()):
            is_relay = each.kind in ("part", "naming")
            found += [each] if each.kind == "frame" else each.frames() if is_relay else []
        return list(dict.fromkeys(found))


def listed(value: Any) -> list[Any]:
    """PySpark takes one value, a list of them or None in most places."""
    return list(value) if type(value) in (list, tuple, set) else [] if value is None else [value]
