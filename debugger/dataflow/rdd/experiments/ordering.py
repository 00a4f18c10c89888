"""Gives the job's functions tracked strings, to see which they put in order."""

import ast
import contextlib
import functools
import re
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .....analyzer.detectors.observations import Compared, Comparisons
from .....analyzer.fields import NUMERAL, columns, leaves
from .....analyzer.search.records import Records
from .....analyzer.steps import Combine, Each, Group, Join, Sort, Step
from .....analyzer.values import copied
from .....rewriter import code
from .....rewriter.code import Code
from .....runner.stages.scope import TRAPPED
from ...experiments import profiled
from .pipeline import is_pipelined, pipe, thawed
from .sampling import Sampler
from .tracked import ComparisonLog

_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_ORDERERS = re.compile(r"max|min|sort|nlargest|nsmallest|heap|bisect|insort")


def comparisons(sampler: Sampler) -> Iterator[Comparisons]:
    compares = any(_orders(each.node) for each in code.in_functions(sampler.program))
    for step in sampler.firsts:
        log = ComparisonLog(sampler.run.record.sources)
        if isinstance(step.operator, Sort) or (is_pipelined(step) and _may_order(step, compares)):
            with sampler.attempt(step):
                _exercise(sampler, step, log)
        for (instruction, _), pairs in log.pairs.items():
            where = instruction and code.of_instruction(sampler.program, instruction)
            yield Comparisons(
                *sampler.about(step),
                [where.node] if where else [*_sort_key(sampler, step), step.call],
                pairs.copy,
                _only_lists(step, where),
                names=functools.partial(_names, sampler, step),
                keys=functools.partial(_keys, sampler),
            )


def _orders(node: ast.AST) -> bool:
    match node:
        case ast.Compare(ops=operators):
            return any(isinstance(each, _ORDERS) for each in operators)
        case ast.Name(name) | ast.Attribute(attr=name):
            return bool(_ORDERERS.match(name))
    return False


def _may_order(step: Step, compares: bool) -> bool:
    """`compares` says that some function of the user's orders values. A builtin may, too."""
    if not step.closure:
        return False
    if expression := step.closure.expressions[-1]:
        return any(map(_orders, ast.walk(ast.parse(expression))))
    return compares or bool(re.search(rb"max|min|sorted", step.closure.pickled))


def _exercise(sampler: Sampler, step: Step, log: ComparisonLog) -> None:
    records = {ref: log.tracked(copied(each), ref) for ref, each in sampler.entering(step).items()}
    if not isinstance(step.operator, Sort):
        pipe([step], records.values())
        return
    key, keys = thawed([step])[0][0] or (lambda record: record), []
    for ref, record in records.items():
        with contextlib.suppress(*TRAPPED):  # a crash has a finding of its own
            keys.append(log.tracked(key(record), ref))
    with contextlib.suppress(*TRAPPED):
        keys.sort()


def _sort_key(sampler: Sampler, step: Step) -> list[ast.AST]:
    """Returns what the key function of a sort returns, if that is one expression."""
    call = code.of_call(sampler.program, step.call) if isinstance(step.operator, Sort) else None
    for given in code.arguments(call) if call else ():
        named = (f for f in given.module.functions if getattr(f, "name", "") == given.text)
        function = given.node if isinstance(given.node, ast.Lambda) else next(named, None)
        if function and len(results := code.results(given.at(function))) == 1:
            return [results[0].node]
    return []


def _only_lists(step: Step, where: Code | None) -> bool:
    """Returns whether it is a plain sort within a function that then picks no item."""
    if where is None:
        return isinstance(step.operator, Each) and thawed([step])[0] == (sorted,)
    match where.node:
        case ast.Call(ast.Name("sorted") | ast.Attribute(attr="sort"), keywords=[]):
            function = where.at(where.module.scopes[where.node].function or where.node)
            holders = {where.text, where.text.removesuffix(".sort()")}
            if isinstance(assignment := where.parent.node, ast.Assign):
                holders.add(ast.unparse(assignment.targets[0]))
            picks = (e.node.value for e in function.within() if isinstance(e.node, ast.Subscript))
            return not any(where.at(each).text in holders for each in picks)
    return False


def _keys(sampler: Sampler) -> set[str]:
    keyed = (each for each in sampler.firsts if isinstance(each.operator, Combine | Group | Join))
    keys = (record[0] for step in keyed for record in sampler.entering(step).values())
    return {leaf for key in keys for _, leaf in leaves(key) if isinstance(leaf, str)}


def _names(sampler: Sampler, step: Step, compared: Compared) -> set[str]:
    """Returns the names of the variables, the fields and the header's columns that held it."""
    run, sample, text = sampler.run, sampler.sample(step), compared.text
    inputs = sample.origins(*filter(None, [compared.record])).slice(0, 8)
    names = {compared.path.rpartition("/")[2]}

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "return" and frame.f_code.co_filename in run.record.sources:
            for name, value in frame.f_locals.items():
                fields = columns(value) or getattr(value, "__dict__", {})
                held = (name, value), *list(fields.items())[:200]
                names.update(label for label, e in held if isinstance(e, str) and e == text)

    with profiled(note):
        run.replay(sample.stage, inputs, step.id, adapt=lambda _: None)
    for line in run.inputs(sample.stage, inputs):
        top = next(run.inputs(sample.stage, Records.of((line.ref[0], 0, 0))), line)
        heads, cells = (re.split(r"\s*[,;|\t]\s*", each.text) for each in (top, line))
        if len(heads) == len(cells) > 1 and not any(map(NUMERAL.fullmatch, heads)):
            names |= {head for head, cell in zip(heads, cells, strict=True) if cell == text}
    return names
