"""The user's path through the records, as a list of moves. Each move is a call of the API.

The browser keeps the trail, so the server remembers nothing and the Back button works.
"""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..analyzer.errors import Refusal
from ..analyzer.oracles.columns import by_column
from ..debugger.api.breakpoint import Breakpoint
from ..debugger.api.table import PAGE, Table
from ..debugger.api.trace import Trace
from ..runner.stages.live.functions import NAMED
from .session import Subject

LONGEST = 100  # moves
WIDEST = 2000  # columns
Move = tuple[str, Any]
Place = Breakpoint | Trace | Table


@dataclass(frozen=True)
class _Kind:
    words: str  # for the breadcrumbs
    start: type  # what it applies to
    argument: type
    call: Callable[[Any, Any], Place]


_NONE = type(None)
_MOVES = {
    "all": _Kind("outputs", Subject, _NONE, lambda of, _: of.ended.outputs()),
    "action": _Kind("outputs", Subject, int, lambda of, at: of.ended.outputs(of.action(at))),
    "crashed": _Kind("crashed records", Subject, _NONE, lambda of, _: of.ended.crashed()),
    "step": _Kind("breakpoint", Subject, int, lambda of, id: of.ended.breakpoint(of.step(id))),
    "over": _Kind("step over", Breakpoint, _NONE, lambda at, _: at.step_over()),
    "resume": _Kind("resume {}", Breakpoint, str, lambda at, text: at.resume(text.strip() or None)),
    "pick": _Kind("#{}", Trace, int, lambda trace, index: trace[index : index + 1]),
    "where": _Kind("where {}", Trace, str, lambda trace, guard: trace.where(guard)),
    "back": _Kind("step back", Trace, _NONE, lambda trace, _: trace.back()),
    "forward": _Kind("step forward", Trace, _NONE, lambda trace, _: trace.forward()),
    "inputs": _Kind("their inputs", Trace, _NONE, lambda trace, _: trace.inputs()),
    "outputs": _Kind("their outputs", Trace, _NONE, lambda trace, _: trace.outputs()),
    "replay": _Kind("only these", Trace, _NONE, lambda trace, _: trace.replay()),
    "without": _Kind("without these", Trace, _NONE, lambda trace, _: trace.without()),
}


@dataclass(frozen=True)
class Trail:
    moves: tuple[Move, ...] = ()
    page: int = 0

    @classmethod
    def parse(cls, text: str) -> "Trail":
        try:
            *moves, page = json.loads(text or "[0]")
            trail = cls()
            for move in moves:
                trail = trail.then(*move)
            return trail.turned_to(max(int(page), 0))
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise Refusal("The page sent a request that makes no sense. Reload it.") from None

    @property
    def text(self) -> str:
        return json.dumps([*self.moves, self.page])

    def then(self, name: str, argument: object = None) -> "Trail":
        if name not in _MOVES or type(argument) is not _MOVES[name].argument:
            raise Refusal("The page asked for a move that does not exist. Reload it.")
        if len(self.moves) >= LONGEST:
            raise Refusal(f"That is over {LONGEST} moves. Start again from a step or the outputs.")
        return Trail((*self.moves, (name, argument)))

    def turned_to(self, page: int) -> "Trail":
        return Trail(self.moves, page)

    def crumbs(self) -> list[tuple[str, "Trail"]]:
        return [
            (_MOVES[name].words.format(argument), Trail(self.moves[:count]))
            for count, (name, argument) in enumerate(self.moves, 1)
        ]

    @property
    def is_at_outputs(self) -> bool:
        names = [name for name, _ in self.moves if name not in ("pick", "where")]
        return names[-1:] in (["all"], ["action"], ["outputs"])


@dataclass(frozen=True)
class View:
    """The end of a trail, ready to show."""

    trail: Trail
    table: Table  # one page
    has_more: bool
    steps: list[int]  # where these records stand
    trace: Trace | None = None
    is_breakpoint: bool = False

    @property
    def is_at_inputs(self) -> bool:
        return self.table.headers[-1] == "text"

    @functools.cached_property
    def cells(self) -> list[dict[str, Any]]:
        """Each output of the page by column. It is empty if these are no outputs of the run."""
        is_plain = self.trail.is_at_outputs and self.table.headers == ("#", "record")
        return list(map(by_column, self.table.values())) if is_plain else []

    @functools.cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.cells for name in row))[:WIDEST]

    @property
    def first(self) -> int:
        return self.trail.page * PAGE


def view(subject: Subject, trail: Trail) -> View:
    if not subject.run:
        step = subject.step(trail.moves[0][1] if trail.moves else None)
        table = subject.running.peek(step, trail.page)
        return View(trail, table, len(table) == PAGE, [step.step], is_breakpoint=True)
    place, end = _follow(subject, trail.moves, _files(trail)), (trail.page + 1) * PAGE
    if isinstance(place, Table):
        page = replace(place, rows=place.rows[end - PAGE : end])
        return View(trail, page, end < len(place), [])
    trace = place.records if isinstance(place, Breakpoint) else place
    table = trace.page(trail.page)
    return View(trail, table, end < len(trace), trace.steps, trace, trace is not place)


def _files(trail: Trail) -> tuple[bytes, ...]:
    """Returns for each move the file that it names as FILE.py:FUNCTION, as that is now."""
    return tuple(_source(str(argument).strip()) for _, argument in trail.moves)


def _source(text: str) -> bytes:
    try:
        return Path(named[1]).read_bytes() if (named := NAMED.fullmatch(text)) else b""
    except (OSError, ValueError):  # the move itself says what is amiss
        return b""


@functools.lru_cache(maxsize=64)
def _follow(subject: Subject, moves: tuple[Move, ...], files: tuple[bytes, ...]) -> Any:
    """Makes the moves. It is cached, or each page of matches would run the guard again."""
    if not moves:
        return subject
    place, (name, argument) = _follow(subject, moves[:-1], files[:-1]), moves[-1]
    kind = _MOVES[name]
    if kind.start is Trace and isinstance(place, Breakpoint):
        place = place.records
    if not isinstance(place, kind.start):
        raise Refusal(f"There is no “{kind.words.format('').strip()}” from here.")
    return kind.call(place, argument)
