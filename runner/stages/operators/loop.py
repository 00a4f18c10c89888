"""Writes one Python loop for a run of `Each` steps.

Records go through the steps one at a time, as in Spark. Position is identity, so a map costs no
bookkeeping: only a filter or a flatMap counts what it yields. `position` of a step is that count,
or how far the batch's iterator has gone, less the records that crashed since.
"""

import ast
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ....analyzer.expressions import body_of
from ....analyzer.steps import Each
from ..scope import TRAPPED

Note = Literal["kept", "dropped", "ends"]  # what a step lists for the lineage
Crashes = Literal["stop", "skip", "retry"]  # the most that may follow one
_CALL = re.compile(r"\bf\((x\d+(?:\[\d\])?)\)")


@dataclass(frozen=True)
class Part:
    each: Each
    expression: str | None
    note: Note | None = None
    tapped: bool = False  # whether its tap is called with each record that enters it
    guards: tuple[str | None, ...] = ()  # each watchpoint's `of_pairs`, on the records that enter

    @property
    def varies(self) -> bool:
        return self.each.kind in ("filter", "flat")


@dataclass(frozen=True)
class Loop:
    """A compiled loop. `run` takes one batch, and the lists and callbacks that `fused` reads.

    It appends to `out`, or its keys to `out` and its values to `values` if it ends in a `pair`,
    and leaves in `totals` what each filter and flatMap yielded, even when it is cut short.
    """

    run: Callable[..., None]
    constant: tuple[Any] | None  # the literal value of every pair, which is then not appended


@functools.lru_cache(maxsize=512)
def compile_loop(
    parts: tuple[Part, ...], limited: bool, crashes: Crashes = "stop", watched: bool = False
) -> Loop:
    """With `watched`, guards may be set while the loop runs."""
    writer = _LoopWriter(parts, limited, crashes, watched)
    names = range(len(parts))
    counters = [f"n{index}" for index in names if parts[index].varies]
    source = [
        "def run(records, functions, taps, watchers, watch, notes, out, values, totals,",
        "        crashed, retract, limit):",
        *(f"    f{i}, tap{i}, notes{i} = functions[{i}], taps[{i}], notes[{i}]" for i in names),
        *(
            f"    guard{i}_{k} = watchers[{i}][{k}].guard"
            for i in names
            for k in range(len(parts[i].guards))
        ),
        *["    due, late = watch.due, watch.late"] * watched,
        "    left = records.__length_hint__",
        *(
            f"    shift{index} = {'-1' if writer.counter(index) else 'left() - 1'}"
            for index in range(len(parts) + 1)
        ),
        *(f"    {counter} = 0" for counter in counters),
        "    try:",
        "        for x0 in records:",
        *_indent(writer.step(0), 3),
        "    finally:",
        f"        totals += [{', '.join(counters)}]",
    ]
    namespace: dict[str, Any] = {"TRAPPED": TRAPPED}
    exec(compile("\n".join(source), "<bigdebug loop>", "exec"), namespace)
    return Loop(namespace["run"], writer.constant)


class _LoopWriter:
    def __init__(
        self, parts: tuple[Part, ...], limited: bool, crashes: Crashes, watched: bool
    ) -> None:
        self.parts = parts
        self.limited = limited
        self.crashes = crashes
        self.watched = watched
        self.constant: tuple[Any] | None = None

    def counter(self, index: int) -> str | None:
        earlier = [f"n{each}" for each in range(index) if self.parts[each].varies]
        return earlier[-1] if earlier else None

    def position(self, index: int) -> str:
        counter = self.counter(index)
        return f"shift{index} + {counter}" if counter else f"shift{index} - left()"

    def step(self, index: int) -> list[str]:
        if index == len(self.parts):
            return self.emit(f"out.append(x{index})")
        tap = [f"tap{index}(x{index})"] if self.parts[index].tapped else []
        watched = enumerate(self.parts[index].guards)
        guards = [line for number, source in watched for line in _guard(index, number, source)]
        late = ["if due or late:", f"    watch.overhear({index}, x{index})"] * self.watched
        return [*late, *guards, *tap, *self.work(index)]

    def work(self, index: int) -> list[str]:
        part, result = self.parts[index], f"x{index + 1}"
        setup, value = self.evaluate(index)
        note = f"notes{index}.append({self.position(index)})"
        match part.each.kind:
            case "map" if not self.is_literal_pair(index, value):
                lines = self.trap(index, [*setup, f"{result} = {value}"], result)
                return [*lines, *self.step(index + 1)]
            case "filter":
                drop = _indent([note, "continue"] if part.note == "dropped" else ["continue"])
                lines = self.trap(index, [*setup, f"if not ({value}):", *drop], "passed")
                if self.crashes == "retry":
                    lines += _indent(["if not passed:", *drop])
                return [
                    *lines,
                    *([note] if part.note == "kept" else []),
                    f"n{index} += 1",
                    f"{result} = x{index}",
                    *self.step(index + 1),
                ]
            case "flat":
                ends = [f"notes{index}.append(n{index})"] if part.note else []
                return [*self.flat(index, setup, value), *ends]
        return self.pair(index, setup, value)

    def flat(self, index: int, setup: list[str], value: str) -> list[str]:
        """Writes a flatMap. If its generator raises, the earlier items' results are retracted."""
        result, item = f"x{index + 1}", _rename(self.parts[index].each.each, index)
        shape = [] if item == result else [f"{result} = {item}"]
        inner = _indent([*shape, f"n{index} += 1", *self.step(index + 1)])
        later = range(index + 1, len(self.parts) + 1)
        state = [f"n{each - 1}" for each in later if self.parts[each - 1].varies]
        state = [] if self.crashes == "stop" else state + [f"shift{each}" for each in later]
        marks = [f"{name}_at{index} = {name}" for name in state]
        handler = [f"retried = {self.report(index)}"]
        if state:
            counts = ", ".join(f"{self.position(each)} + 1" for each in later)
            handler += [f"{name} = {name}_at{index}" for name in state]
            handler += [f"retract({index}, {counts})"]
        if self.crashes != "retry":
            return [*marks, *_try([*setup, f"for {result} in {value}:", *inner], handler)]
        items = f"items{index}"
        loop = [*setup, f"for {result} in ({value}) if {items} is None else {items}:", *inner]
        handler += ["if retried:", f"    x{index}, {items} = retried[0]", "    continue"]
        return [*marks, f"{items} = None", "while True:", *_indent([*_try(loop, handler), "break"])]

    def pair(self, index: int, setup: list[str], value: str) -> list[str]:
        unpack = self.trap(index, [*setup, f"key, value = {value}"], "(key, value)")
        if self.parts[index].each.kind == "pair" and index + 1 < len(self.parts):
            return [*unpack, f"x{index + 1} = key, value", *self.step(index + 1)]
        match ast.parse(value, mode="eval").body:
            case ast.Tuple([_, ast.Constant(literal)]) if self.is_final(value):
                self.constant = (literal,)
                return [*unpack, *self.emit("out.append(key)")]
        return [*unpack, "values.append(value)", *self.emit("out.append(key)")]

    def is_literal_pair(self, index: int, value: str) -> bool:
        """Whether the last `pair` would only take apart the tuple that this map builds."""
        match ast.parse(value, mode="eval").body:
            case ast.Tuple([first, second]) if ast.Starred not in (type(first), type(second)):
                last = self.parts[index + 1 :] == (Part(Each("pair", "x"), None),)
                return last and not self.watched and self.is_final(value)
        return False

    def is_final(self, pair: str) -> bool:
        """Whether no retried result can ever take the place of this one."""
        nodes = ast.walk(ast.parse(pair, mode="eval").body)
        safe = ast.Tuple | ast.Name | ast.Constant | ast.Load
        return self.crashes != "retry" or all(isinstance(node, safe) for node in nodes)

    def emit(self, append: str) -> list[str]:
        return [append, "if len(out) >= limit:", "    return"] if self.limited else [append]

    def evaluate(self, index: int) -> tuple[list[str], str]:
        part = self.parts[index]
        template = _rename(part.each.template, index)
        body, calls = body_of(part.expression, "a"), _CALL.findall(template)
        if body and len(calls) == 1:
            return [f"a = {calls[0]}"], _CALL.sub(lambda _: f"({body})", template)
        return [], re.sub(r"\bf\b", f"f{index}", template)

    def report(self, index: int) -> str:
        return f"crashed({index}, {self.position(index)}, x{index}, error)"

    def trap(self, index: int, lines: list[str], result: str) -> list[str]:
        shifts = [
            f"shift{later} -= 1"
            for later in range(index + 1, len(self.parts) + 1)
            if self.counter(later) == self.counter(index)
        ]
        if self.crashes != "retry":
            return _try(lines, [self.report(index), *shifts, "continue"])
        skip = [f"if not (retried := {self.report(index)}):", *_indent([*shifts, "continue"])]
        return _try(lines, [*skip, f"x{index}, {result} = retried[0]"])


def _try(lines: list[str], handler: list[str]) -> list[str]:
    return ["try:", *_indent(lines), "except TRAPPED as error:", *_indent(handler)]


def _guard(index: int, number: int, of_pairs: str | None) -> list[str]:
    watcher, record = f"watchers[{index}][{number}]", f"x{index}"
    matched = f"    {watcher}.matched({record})"
    called = [f"if guard{index}_{number}({record}):", matched]
    if not of_pairs:
        return _try(called, [f"{watcher}.raised({record}, error)"])
    # A call would cost more than the guard. Being pure, it can be tried again if this raises.
    inlined = _indent([f"key, value = {record}", f"if ({of_pairs}):", matched])
    lines = [f"if type({record}) is tuple:", *inlined, "else:", *_indent(called)]
    return _try(lines, [f"{watcher}.scan([{record}])"])


def _rename(template: str, index: int) -> str:
    return re.sub(r"\by\b", f"x{index + 1}", re.sub(r"\bx\b", f"x{index}", template))


def _indent(lines: list[str], levels: int = 1) -> list[str]:
    return ["    " * levels + line for line in lines]
