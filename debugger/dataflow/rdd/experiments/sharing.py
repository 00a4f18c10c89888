"""Runs a pipeline with and without every record having its own copy of everything."""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any

from .....analyzer.captures import functions_in, variables
from .....analyzer.detectors.observations import ObjectChange
from .....analyzer.steps import Combine, Each, Step
from .....analyzer.values import canonical, copied, users_code
from .....rewriter import code
from .....runner.surface.shipped.variables import Accumulator, Broadcast, forget_broadcasts
from .changes import ObjectWatcher, SeenChange
from .pipeline import Functions, is_pipelined, pipe, thawed
from .sampling import Sampler

RECORDS = 300
AFRESH = 12  # records that are also given to functions that have seen no other
Outcomes = tuple[list[Any], list[Any]]  # as the job runs, and with nothing shared


def object_changes(sampler: Sampler) -> Iterator[ObjectChange]:
    if not sampler.has_changes:
        return
    for step in sampler.firsts:
        if is_pipelined(step):
            with sampler.attempt(step):
                if not is_pipelined(sampler.run.plan[step.parents[0]]):
                    for chain in _pipelines(sampler, [step]):
                        yield from _examine(sampler, chain, _with_copies)
                if _may_carry_state(sampler, step) and _keeps_state(sampler, step):
                    yield from _examine(sampler, [step], _with_fresh_functions)


def _pipelines(sampler: Sampler, chain: list[Step]) -> Iterator[list[Step]]:
    following = [step for step in sampler.children(chain[-1]) if step in sampler.firsts]
    for step in filter(is_pipelined, following):
        yield from _pipelines(sampler, [*chain, step])
    is_output = any(action.step == chain[-1].id for action in sampler.run.record.actions)
    if (is_output or not all(map(is_pipelined, following)) or not following) and any(
        step.closure for step in chain
    ):
        yield chain


def _with_copies(chain: list[Step], records: Callable[[], list[Any]]) -> Outcomes:
    functions = thawed(chain)
    for index, step in enumerate(chain):
        if isinstance(step.operator, Combine) and (create := functions[index][0]):
            functions[index] = functools.partial(_copy_of, create), functions[index][1]
    forget_broadcasts()
    apart = pipe(chain, map(copied, records()), functions, lambda _, record: copied(record))
    forget_broadcasts()
    return pipe(chain, records()), apart


def _copy_of(create: Callable[[Any], Any], value: Any) -> Any:
    return copied(create(value))


def _with_fresh_functions(chain: list[Step], records: Callable[[], list[Any]]) -> Outcomes:
    def own(_: Step, record: Any) -> Any:
        return copied(record)

    *earlier, last = map(copied, records())
    used = thawed(chain)
    forget_broadcasts()
    pipe(chain, earlier, used)
    after_others = pipe(chain, [copied(last)], used, own)
    forget_broadcasts()
    return after_others, pipe(chain, [last], None, own)


def _may_carry_state(sampler: Sampler, step: Step) -> bool:
    """A filter may remember records, to spare a later `distinct` some of its work."""
    spares = step.operator == Each("filter") and any(
        each.call.method == "distinct" for each in sampler.onward(step)
    )
    return isinstance(step.operator, Each) and step.closure is not None and not spares


def _keeps_state(sampler: Sampler, step: Step) -> bool:
    forget_broadcasts()
    functions = thawed([step])
    before = [_outline(each) for each in _kept(functions)]
    pipe([step], sampler.records(step)[:RECORDS], functions)
    return before != [_outline(each) for each in _kept(functions)]


def _outline(value: Any) -> object:
    with users_code():
        size = len(value) if hasattr(value, "__len__") else 0
    return size if size > 1000 else canonical(value)


def _kept(functions: list[Functions]) -> Iterator[Any]:
    """Yields what the functions hold from one record to the next."""
    yield from (f.__self__ for own in functions for f in own if isinstance(f, MethodType))
    for function in functions_in(tuple(functions)):
        for value in *variables(function).values(), *(function.__defaults__ or ()):
            if isinstance(value, Broadcast):
                with users_code():  # the job may have destroyed it
                    value = value.value
                yield value
            elif not (isinstance(value, Accumulator | type(ast)) or callable(value)):
                yield value


def _examine(
    sampler: Sampler,
    chain: list[Step],
    outcomes: Callable[[list[Step], Callable[[], list[Any]]], Outcomes],
) -> Iterator[ObjectChange]:
    entering = sampler.entering(chain[0])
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
    if not chosen or canonical(tried(chosen)) != canonical(tried(chosen)):  # if non-deterministic
        return
    chosen = _fewest(chosen, differs)
    change = _first_change(sampler, chain, copies(chosen))
    if change and (where := code.of_instruction(sampler.program, change.instruction)):
        about = sampler.about(chain[0])
        yield ObjectChange(*about, where.node, change.before, change.after, chosen, *tried(chosen))


def _fewest(refs: list[Any], differs: Callable[[list[Any]], bool]) -> list[Any]:
    size = len(refs)
    while size := size // 2:
        for start in reversed(range(0, len(refs), size)):
            rest = refs[:start] + refs[start + size :]
            refs = rest if differs(rest) else refs
        if len(refs) > 8 * size:  # it takes many records
            break
    return refs


def _first_change(sampler: Sampler, chain: list[Step], records: list[Any]) -> SeenChange | None:
    """Returns the first change to an object that a function keeps, or that two records hold."""
    forget_broadcasts()
    functions, watch = thawed(chain), ObjectWatcher(sampler.run.record.sources)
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
        pipe(chain, [note(None, record) for record in records], functions, note)
    return next((c for among in (shared, kept) for c in watch.changes if c.target in among), None)
