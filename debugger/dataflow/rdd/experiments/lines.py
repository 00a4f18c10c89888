"""What becomes of the lines of text files that are no plain records: headers, and quoted fields."""

import ast
import functools
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from .....analyzer import delimited
from .....analyzer.delimited import Dialect
from .....analyzer.detectors.observations import HeaderLines, QuotedSeparators
from .....analyzer.search.records import Records
from .....analyzer.steps import Each, Fetch, Opaque, Route, Step, Text
from .....rewriter import code
from ...experiments import FILES, first_lines, profiled, some_of
from .pipeline import is_pipelined, pipe
from .sampling import Sampler

TRIED = 20  # lines of each partition
_GLANCES = ("first", "isEmpty", "take")
_STAND_IN = "\ue000"  # for a separator; no text has it


def _texts(sampler: Sampler) -> Iterator[tuple[Step, Text, int]]:
    """Yields each text source, with the stage of the last action that made more than a glance."""
    run, stages = sampler.run, dict[int, int]()
    actions = [e for e in run.record.actions if e.kind != "internal" and e.finished]
    whole = [each for each in actions if each.call.method not in _GLANCES] or actions[-1:]
    for stage in [each.stage for each in whole] if sampler.stage is None else [sampler.stage]:
        stages |= {step.id: stage for step in run.plan.upto(run.record.stages[stage].root)}
    for step in sampler.steps:
        if isinstance(step.operator, Text) and step.operator.unicode and step.id in stages:
            yield step, step.operator, stages[step.id]


def header_lines(sampler: Sampler) -> Iterator[HeaderLines]:
    for step, text, stage in _texts(sampler):
        starts = [(at, split) for at, split in enumerate(text.splits) if not split.start][:FILES]
        heads = {at: first_lines(split) for at, split in starts}
        lines = Records({(step.id, at): [0] for at in heads if delimited.is_header(heads[at])})
        if examples := some_of(lines, sampler.failing):
            reaches = functools.partial(_reach_outputs, sampler, stage, lines)
            about, first = sampler.about(step), heads[examples[0][1]][0]
            yield HeaderLines(*about, step.call, first, examples, reaches)


def _reach_outputs(sampler: Sampler, stage: int, lines: Records) -> bool:
    """A table that the driver collects for later steps has an entry that nothing looks up."""
    run = sampler.run
    action = next(each for each in run.record.actions if each.stage == stage)
    is_table = action.call.method.startswith("collect") and action is not run.record.actions[-1]
    if is_table and not sampler.failing:
        return False
    trace = run.tracer.forward(stage, lines)
    if not trace.at(run.record.stages[stage].root):
        return False
    # A function of a whole partition may have dropped them, which lineage does not see.
    opaque = (each for each in trace.coarse if isinstance(run.plan[each].operator, Opaque))
    return all(run.replay(stage, lines, each).outputs for each in opaque)


class _Quoted(NamedTuple):
    lines: int
    count: int  # type: ignore[assignment]
    first: dict[int, str]  # by position


def quoted_separators(sampler: Sampler) -> Iterator[QuotedSeparators]:
    calls = (each.node for each in code.in_functions(sampler.program))
    if not any(isinstance(each, ast.Attribute) and each.attr == "split" for each in calls):
        return
    for step, text, stage in _texts(sampler):
        head = first_lines(text.splits[0]) if text.splits else []
        if not (dialect := delimited.dialect_of(head)):
            continue
        ask = functools.partial(_with_quoted, dialect, delimited.usual_width(head, dialect))
        scanned = functools.cache(functools.partial(sampler.run.scan, stage, ask, step.id))
        if failing := sampler.failing:
            texts = sampler.run.values(stage, failing.sample.at(step.id))
            lines = {ref: texts[ref] for ref in texts if ask(0, iter([texts[ref]])).count}
        else:
            lines = {(*n, at): e for n, own in scanned().items() for at, e in own.first.items()}
        steps = list(_pipeline(sampler, step, stage)) if lines else []
        cut = [ref for ref, line in lines.items() if _is_changed(steps, line, dialect)]
        if cut and (split := _split_of(sampler, steps, lines[cut[0]], dialect.separator)):
            yield QuotedSeparators(
                *sampler.about(step),
                split,
                dialect.separator,
                lines[cut[0]],
                sum(each.count for each in scanned().values()),
                sum(each.lines for each in scanned().values()),
                some_of(Records.of(*cut), sampler.failing),
            )


def _with_quoted(dialect: Dialect, width: int, _: int, lines: Iterator[str]) -> _Quoted:
    total, count, first = 0, 0, {}
    for total, line in enumerate(lines, 1):
        is_quoted = dialect.quoted_separator(line) is not None and dialect.width(line) == width
        if is_quoted and (count := count + 1) <= TRIED:
            first[total - 1] = line
    return _Quoted(total, count, first)


def _pipeline(sampler: Sampler, source: Step, stage: int) -> Iterator[Step]:
    """Yields the functions that a source's lines go through before their first shuffle."""
    run, last = sampler.run, source
    for step in run.plan.upto(run.record.stages[stage].root):
        if last.id in step.parents:
            last = step
            if isinstance(step.operator, Each | Opaque):
                yield step
            elif is_pipelined(step) or isinstance(step.operator, Route | Fetch):
                return


def _results(steps: list[Step], line: str) -> str:
    """The line goes in twice, since a function of a partition may drop its first as a header."""
    return repr(pipe(steps, [line, line]))


def _is_changed(steps: list[Step], line: str, dialect: Dialect) -> bool:
    """Whether the steps make something else of the line when its quoted separators are hidden."""
    separator, fields = dialect.separator, dialect.fields(line) or ()
    hidden = separator.join(each.replace(separator, _STAND_IN) for each in fields)
    restored = _results(steps, hidden).replace(repr(_STAND_IN)[1:-1], repr(separator)[1:-1])
    return restored != _results(steps, line)


def _split_of(sampler: Sampler, steps: list[Step], line: str, separator: str) -> ast.AST | None:
    """Returns the user's call that splits the line at the separator."""
    program, found = sampler.program, list[code.Instruction]()

    def note(frame: FrameType, event: str, callee: Any) -> None:
        text = getattr(callee, "__self__", None) if event == "c_call" else None
        is_line = isinstance(text, str) and text.count(separator) == line.count(separator)
        if is_line and callee.__name__ == "split":
            found.append((frame.f_code, frame.f_lasti))

    with profiled(note):
        _results(steps, line)
    for where in filter(None, (code.of_instruction(program, each) for each in found)):
        match where.node:
            case ast.Call(args=[ast.Constant(given), *_]) if given != separator:
                pass
            case ast.Call(args=[_, *_]):
                return where.node
    return None
