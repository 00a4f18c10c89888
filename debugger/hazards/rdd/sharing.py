"""An object that several records share, or that a function keeps, and that is then changed.

The test is a pipeline's results with and without every record having its own copy of everything.
"""

import ast
import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any

from ....analyzer.captures import functions_in, variables
from ....analyzer.display import show
from ....analyzer.steps import Combine, Each, Step
from ....analyzer.values import canonical, copied
from ....rewriter import code
from ....rewriter.code import Code
from ....rewriter.edits.edit import Edit
from ....runner.stages.scope import TRAPPED
from ....runner.surface.shipped.variables import Accumulator, Broadcast, forget_broadcasts
from ..hazard import Hazard
from ..watch import Mutation, Watch
from .flow import Functions, flow, flows, thawed
from .survey import Survey

CAUSE = "a shared object is changed"
RECORDS = 300
AFRESH = 12  # records that are also given to functions that have seen no other
Outcomes = tuple[list[Any], list[Any]]  # as the job runs, and with nothing shared


def shared_objects(survey: Survey) -> Iterator[Hazard]:
    if not survey.has_changes:
        return
    for step in survey.firsts:
        if flows(step):
            with contextlib.suppress(*TRAPPED):
                if not flows(survey.run.plan[step.parents[0]]):
                    for chain in _pipelines(survey, [step]):
                        yield from _examine(survey, chain, _with_copies)
                if _may_carry_state(survey, step) and _keeps_state(survey, step):
                    yield from _examine(survey, [step], _with_fresh_functions)


def _pipelines(survey: Survey, chain: list[Step]) -> Iterator[list[Step]]:
    following = [step for step in survey.children[chain[-1].id] if step in survey.firsts]
    for step in filter(flows, following):
        yield from _pipelines(survey, [*chain, step])
    is_output = any(action.step == chain[-1].id for action in survey.run.record.actions)
    if (is_output or not all(map(flows, following)) or not following) and any(
        step.closure for step in chain
    ):
        yield chain


def _with_copies(chain: list[Step], records: Callable[[], list[Any]]) -> Outcomes:
    functions = thawed(chain)
    for index, step in enumerate(chain):
        if isinstance(step.operator, Combine) and (create := functions[index][0]):
            functions[index] = functools.partial(_copy_of, create), functions[index][1]
    forget_broadcasts()
    apart = flow(chain, map(copied, records()), functions, lambda _, record: copied(record))
    forget_broadcasts()
    return flow(chain, records()), apart


def _copy_of(create: Callable[[Any], Any], value: Any) -> Any:
    return copied(create(value))


def _with_fresh_functions(chain: list[Step], records: Callable[[], list[Any]]) -> Outcomes:
    def own(_: Step, record: Any) -> Any:
        return copied(record)

    *earlier, last = map(copied, records())
    used = thawed(chain)
    forget_broadcasts()
    flow(chain, earlier, used)
    after_others = flow(chain, [copied(last)], used, own)
    forget_broadcasts()
    return after_others, flow(chain, [last], None, own)


def _may_carry_state(survey: Survey, step: Step) -> bool:
    """A filter may remember records, to spare a later `distinct` some of its work."""
    spares = step.operator == Each("filter") and any(
        each.call.method == "distinct" for each in survey.onward(step)
    )
    return isinstance(step.operator, Each) and step.closure is not None and not spares


def _keeps_state(survey: Survey, step: Step) -> bool:
    forget_broadcasts()
    functions = thawed([step])
    before = [_outline(each) for each in _kept(functions)]
    flow([step], survey.records(step)[:RECORDS], functions)
    return before != [_outline(each) for each in _kept(functions)]


def _outline(value: Any) -> object:
    return len(value) if hasattr(value, "__len__") and len(value) > 1000 else canonical(value)


def _kept(functions: list[Functions]) -> Iterator[Any]:
    """What the functions hold from one record to the next."""
    yield from (f.__self__ for own in functions for f in own if isinstance(f, MethodType))
    for function in functions_in(tuple(functions)):
        for value in *variables(function).values(), *(function.__defaults__ or ()):
            if isinstance(value, Broadcast):
                yield value.value
            elif not (isinstance(value, Accumulator | type(ast)) or callable(value)):
                yield value


def _examine(
    survey: Survey,
    chain: list[Step],
    outcomes: Callable[[list[Step], Callable[[], list[Any]]], Outcomes],
) -> Iterator[Hazard]:
    entering = survey.entering(chain[0])
    refs = list(entering)[:RECORDS]

    def copies(chosen: list[Any]) -> list[Any]:
        memo: dict[int, Any] = {}
        return [copied(entering[ref], memo) for ref in chosen]

    def tried(chosen: list[Any]) -> Outcomes:
        return outcomes(chain, functools.partial(copies, chosen))

    def differs(chosen: list[Any]) -> bool:
        return bool(chosen) and len(set(map(canonical, tried(chosen)))) > 1

    ends = range(len(refs), max(len(refs) - AFRESH, 0), -1)
    tries = [refs] if outcomes is _with_copies else (refs[:end] for end in ends)
    chosen = next(filter(differs, tries), None)
    if not chosen or any(
        canonical(one) != canonical(other)  # then chance made the difference
        for one, other in zip(tried(chosen), tried(chosen), strict=True)
    ):
        return
    chosen = _fewest(chosen, differs)
    mutation = _first_mutation(survey, chain, copies(chosen))
    if mutation and (where := code.of_instruction(survey.program, mutation.instruction)):
        found, apart = next(
            pair
            for pair in (*zip(*tried(chosen), strict=False), tried(chosen))
            if canonical(pair[0]) != canonical(pair[1])
        )
        yield Hazard(
            CAUSE,
            f"{CAUSE}, which gives {show(found, 80)} in place of {show(apart, 80)}",
            [where.site],
            [f"it changes {mutation.before} into {mutation.after}"],
            ["Other records hold or read that same object. Change a copy, or build a new one."],
            survey.sample(chain[0]).origins(chosen),
            list(_copying(where)),
            chain[0].parents[0],
        )


def _fewest(refs: list[Any], differs: Callable[[list[Any]], bool]) -> list[Any]:
    size = len(refs)
    while size := size // 2:
        for start in reversed(range(0, len(refs), size)):
            rest = refs[:start] + refs[start + size :]
            refs = rest if differs(rest) else refs
        if len(refs) > 8 * size:  # it takes many records
            break
    return refs


def _first_mutation(survey: Survey, chain: list[Step], records: list[Any]) -> Mutation | None:
    """The first change to an object that a function keeps, or that two records of a step hold."""
    forget_broadcasts()
    functions, watch = thawed(chain), Watch(survey.run.record.sources)
    kept = set[int]().union(*map(watch.add, _kept(functions)))
    shared: set[int] = set()
    held: dict[int, set[int]] = defaultdict(set)
    alive = []  # so that no id is used twice

    def note(step: Step | None, record: Any) -> Any:
        alive.append(record)
        objects, earlier = watch.add(record), held[step.id if step else -1]
        shared.update(objects & earlier)
        earlier |= objects
        return record

    with watch.following():
        flow(chain, [note(None, record) for record in records], functions, note)
    mutations = watch.mutations
    return next((m for among in (shared, kept) for m in mutations if m.dataflow in among), None)


def _copying(where: Code) -> Iterator[tuple[Edit, ...]]:
    """Edits that hand on, or take, a copy of the changed variable."""
    target = getattr(where.node, "target", None) or getattr(where.node, "func", where.node)
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    function = where.module.scopes[where.node].function
    if not (isinstance(target, ast.Name) and function):
        return
    name, body = target.id, list(where.at(function).within())
    sources = [
        each.at(each.node.value)
        for each in body
        if isinstance(each.node, ast.Assign) and ast.unparse(each.node.targets[0]) == name
        if isinstance(each.node.value, ast.Name | ast.Subscript | ast.Attribute)
    ]
    if sources:
        yield tuple(each.replaced("conversion", f"{each.text}.copy()") for each in sources)
    handed = [
        part
        for each in body
        if isinstance(each.node, ast.Return | ast.Yield) and each.node.value
        for part in each.within()
        if isinstance(part.node, ast.Name) and part.node.id == name
        if isinstance(part.parent.node, ast.Return | ast.Yield | ast.Tuple | ast.List)
    ]
    if handed and name not in {each.arg for each in function.args.args}:
        yield tuple(each.replaced("conversion", f"{name}.copy()") for each in handed)
    statement = next(
        n for n in (where.node, *where.module.ancestors(where.node)) if isinstance(n, ast.stmt)
    )
    if not isinstance(function, ast.Lambda) and statement in function.body:
        first = where.at(statement)
        line = where.module.lines[statement.lineno - 1]
        joint = line[len(line.rstrip("\r\n")) :] + line[: statement.col_offset]
        if not line[: statement.col_offset].strip():
            yield (first.replaced("conversion", f"{name} = {name}.copy(){joint}{first.text}"),)
