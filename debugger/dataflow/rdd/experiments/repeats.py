"""Finds the steps that were computed more than once, with their accumulators and random calls."""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .....analyzer.captures import functions_in, variables
from .....analyzer.detectors.observations import (
    Accumulation,
    AccumulatorRead,
    Evaluation,
    Randomness,
)
from .....analyzer.display import show
from .....analyzer.steps import Each, Step
from .....analyzer.values import canonical, copied, first_difference, users_code
from .....rewriter import code
from .....rewriter.code import Code
from .....runner.surface.shipped.variables import Accumulator
from ...experiments import random_calls
from .pipeline import additions, is_pipelined, pipe, thawed
from .sampling import Sampler

TRIES = 6
_RANDOM = re.compile(r"\b(random|uuid|secrets|urandom)\b")


class Pass(NamedTuple):
    """One computation of a step's partition."""

    action: int  # its place among the run's
    stage: int
    task: int
    step: Step


def accumulations(sampler: Sampler) -> Iterator[Accumulation]:
    """An accumulator bears on no output, so these are observed only for the whole run."""
    stages = sampler.run.record.stages
    if sampler.dataflow or not any(stage.additions for stage in stages):
        return
    for passes in _passes(sampler, least=2):
        step = passes[0].step
        for name, accumulator in _accumulators(step).items():
            aid = accumulator.aid
            adding = (p for p in passes if p.task in stages[p.stage].additions.get(aid, ()))
            yield Accumulation(
                *sampler.about(step),
                [_evaluation(sampler, each) for each in adding],
                name,
                list(_reads(sampler, aid)),
                functools.partial(_additions, sampler, step, name),
                functools.partial(_is_idempotent, sampler, step, accumulator),
            )


def randomness(sampler: Sampler) -> Iterator[Randomness]:
    if any(map(_RANDOM.search, sampler.run.record.sources.values())):
        for passes in _passes(sampler, least=1 if sampler.failing else 2):
            yield Randomness(
                *sampler.about(step := passes[0].step),
                [_evaluation(sampler, each) for each in passes],
                functools.partial(_two_results, sampler, [step]),
                functools.partial(_random_calls, sampler, step),
                was_replayed=bool(sampler.failing),
            )


def _passes(sampler: Sampler, least: int) -> Iterator[list[Pass]]:
    """Yields, for each call with a function, the passes over its most computed partition."""
    run = sampler.run
    passes: dict[object, dict[int, list[Pass]]] = defaultdict(lambda: defaultdict(list))
    action = 0
    for stage, ran in zip(run.stages, run.record.stages, strict=True):
        while action + 1 < len(run.record.actions) and run.record.actions[action].stage < stage.id:
            action += 1
        for task in ran.seconds if stage.root in sampler.stage_of else ():
            for step_id, partition in stage.nodes(task):
                step = stage.steps[step_id]
                if step.closure and is_pipelined(step):
                    before = run.plan[step.parents[0]]
                    same = step.call.id, step.operator, before.call.id, type(before.operator)
                    passes[same][partition].append(Pass(action, stage.id, task, step))
    for by_partition in passes.values():
        if len(most := max(by_partition.values(), key=len)) >= least:
            yield most


def _evaluation(sampler: Sampler, each: Pass) -> Evaluation:
    def shows() -> bool:
        """The steps that follow in its stage may hide a difference, as a count does."""
        steps, chain = sampler.run.stages[each.stage].steps.values(), [each.step]
        for step in sorted(filter(is_pipelined, steps), key=lambda step: step.id):
            chain += [step] * (step.parents == (chain[-1].id,))
        return bool(_two_results(sampler, chain))

    action = sampler.run.record.actions[each.action]
    place, is_hidden = code.place(sampler.program, action.call), action.kind == "internal"
    is_last = action.stage == each.stage
    return Evaluation(each.action, action.call.method, place, is_hidden, is_last, shows)


def _two_results(sampler: Sampler, chain: list[Step]) -> tuple[str, str] | None:
    first, last = pipe(chain, sampler.records(chain[0])), chain[-1].operator
    for _ in range(TRIES):
        if len(again := pipe(chain, sampler.records(chain[0]))) != len(first):
            return f"{len(first):,} results", f"{len(again):,}"
        is_filter = isinstance(last, Each) and last.kind == "filter"
        if not is_filter and (pair := first_difference(first, again)):
            return show(pair[0], 60), show(pair[1], 60)
    return None


def _random_calls(sampler: Sampler, step: Step) -> list[ast.AST]:
    """No profiler sees NumPy's compiled generators, so those are known by their names."""
    calls = (each.node for each in _source_of(sampler, step) if isinstance(each.node, ast.Call))
    traced = random_calls(sampler.program, lambda: pipe([step], sampler.records(step)[:200]))
    return traced or [each for each in calls if re.search("random|rng", ast.unparse(each.func))]


def _source_of(sampler: Sampler, step: Step) -> Iterator[Code]:
    for function in functions_in(thawed([step])[0]):
        if source := code.of_function(sampler.program, function):
            yield from source.within()


def _accumulators(step: Step) -> dict[str, Accumulator[object]]:
    held, functions = list[tuple[str, object]](), thawed([step])[0]
    for function in functions_in(functions):
        parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
        held += variables(function).items()
        held += zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False)
    for holder in functions:  # a bound method's object, or what a partial was given
        held += getattr(getattr(holder, "__self__", None), "__dict__", {}).items()
        held += getattr(holder, "keywords", {}).items()
    return {name: each for name, each in held if isinstance(each, Accumulator)}


def _reads(sampler: Sampler, accumulator: int) -> Iterator[AccumulatorRead]:
    record = sampler.run.record
    for read in (each for each in record.readings if each.accumulator == accumulator):
        line = "".join(record.sources.get(read.file, "").splitlines()[read.line - 1 : read.line])
        place = f"{sampler.program.relative(read.file)}:{read.line}"
        yield AccumulatorRead(
            read.actions, read.value, place, bool(re.search(r"\.value\s*-", line))
        )


def _additions(sampler: Sampler, step: Step, name: str) -> list[ast.AST]:
    calls = (e for e in _source_of(sampler, step) if isinstance(e.node, ast.Call | ast.AugAssign))
    return [each.node for each in calls if re.match(rf"(\w+\.)?{name}\s*(\.add\(|\+=)", each.text)]


def _is_idempotent(sampler: Sampler, step: Step, accumulator: Accumulator[object]) -> bool:
    additions().clear()
    pipe([step], sampler.records(step))
    if (update := additions().get(accumulator.aid)) is None:
        return type(accumulator.accum_param).__name__ != "AddingAccumulatorParam"
    with users_code():
        twice = accumulator.accum_param.addInPlace(copied(update), copied(update))
    return canonical(twice) == canonical(update)
