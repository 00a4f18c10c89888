"""Edits that make a filter, a join, an explode or a limit let every row through."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from pyspark.sql import functions

from .....analyzer.logical.expressions import Expression, FunctionCall
from .....analyzer.logical.nodes import Filter, JoinOn, Limit, LogicalPlan, Project
from .....analyzer.logical.uses import outer_nodes
from .....runner.dataframe.rebuild import TERM, WITH_TEXT, Changes, TermRef, arguments_of
from .....runner.dataframe.terms import Recording

_EXPLODING = ("explode", "posexplode", "inline")
_FUNCTIONS = "__functions"
_NO_LIMIT = str(2**31 - 1)


class Gate(NamedTuple):
    kind: Literal["filter", "join", "explode"]
    node: LogicalPlan
    generator: FunctionCall | None = None


class _Text(NamedTuple):
    """New text for a part of some SQL."""

    old: Expression
    new: str


def gates_of(plan: LogicalPlan) -> Iterator[Gate]:
    """Yields them the earliest first, without those of subqueries."""
    for node in outer_nodes(plan):
        if isinstance(node, Filter | JoinOn):
            yield Gate("filter" if isinstance(node, Filter) else "join", node)
        parts = (each for root in node.expressions for each in root.walk())
        for each in parts if isinstance(node, Project) else ():
            if isinstance(each, FunctionCall) and each.function in _EXPLODING:
                yield Gate("explode", node, each)


def opening(recording: Recording, gates: Iterable[Gate | Limit]) -> Changes | None:
    """Returns None if one of them cannot be opened."""
    codes, texts = dict[int, str](), defaultdict[tuple[int, str], list[_Text]](list)
    for gate in gates:
        match _edit(recording, gate):
            case _Text(old) as text if old.location and old.location.fragment:
                texts[old.location.call.id, old.location.fragment.whole].append(text)
            case int(term), str(code):
                codes[term] = code
            case _:
                return None
    for (term, whole), own in texts.items():
        codes.setdefault(term, f"{WITH_TEXT}({term}, {whole!r}, {_spliced(whole, own)!r})")
    compiled = {term: compile(code, "<gate>", "eval") for term, code in codes.items()}
    return Changes(compiled, {_FUNCTIONS: functions})


def _edit(recording: Recording, gate: Gate | Limit) -> _Text | tuple[int, str] | None:
    node = gate if isinstance(gate, Limit) else gate.node
    term = recording.terms[recording.term_of(node.step)]
    if isinstance(gate, Gate) and (call := gate.generator) and (at := call.location):
        if at.fragment:
            return _Text(call, f"{call.function}_outer{at.fragment.text[len(call.function) :]}")
        given = ", ".join(map(_code, arguments_of(recording.terms[at.call.id])[0]))
        return at.call.id, f"{_FUNCTIONS}.{call.function}_outer({given})"
    if term.method == "sql":
        match node:
            case Filter(condition):
                return _Text(condition, "true")
            case Limit(count):
                return _Text(count, _NO_LIMIT)
            case JoinOn("inner" | "left" | "right" | "full", keyword=Expression() as keyword):
                return _Text(keyword, "FULL JOIN")
        return None
    (receiver, *rest), keywords = arguments_of(term)
    if not isinstance(node, JoinOn) or node.how in ("semi", "anti", "cross"):
        is_cross = isinstance(node, JoinOn) and node.how == "cross"
        return term.id, _code(
            receiver
        ) + f".crossJoin({_code([*rest, *keywords.values()][0])})" * is_cross
    named = dict(zip(("other", "on"), rest, strict=False)) | keywords
    return (
        term.id,
        f"{_code(receiver)}.join({_code(named['other'])}, {_code(named.get('on'))}, 'full')",
    )


def _code(value: Any) -> str:
    if isinstance(value, TermRef):
        return f"{TERM}{value.term}"
    return f"[{', '.join(map(_code, value))}]" if isinstance(value, list | tuple) else repr(value)


def _spliced(whole: str, texts: list[_Text]) -> str:
    places = ((e.old.location.fragment, e.new) for e in texts if e.old.location)
    parts, end = [], 0
    for fragment, new in sorted((at, new) for at, new in places if at):
        if fragment.start >= end:  # and not within another
            parts += [whole[end : fragment.start], new]
            end = fragment.end
    return "".join(itertools.chain(parts, [whole[end:]]))
