"""What goes wrong when a step is computed twice: accumulators count again, and lots fall anew."""

import ast
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ....analyzer.captures import functions_in, variables
from ....analyzer.display import show
from ....analyzer.steps import Each, Step
from ....analyzer.values import canonical, copied
from ....rewriter import code
from ....rewriter.code import Code
from ....rewriter.edits.edit import Edit, put
from ....rewriter.sites import Site
from ....runner.stages.scope import TRAPPED
from ....runner.store.record import ActionRecord, Reading
from ....runner.surface.shipped.variables import Accumulator
from ..chance import draws
from ..hazard import Hazard
from .flow import additions, flow, flows, thawed
from .survey import Survey

TWICE = "an accumulator counts the same records again"
CHANCE = "unseeded chance makes two evaluations differ"
TRIES = 6
_PARTIAL = ("first", "take", "isEmpty")
_DRAWING = re.compile(r"\b(random|uuid|secrets|urandom)\b")


class Pass(NamedTuple):
    """One computation of a step's partition."""

    action: int  # its place among the run's
    stage: int
    task: int
    step: Step


def recounted(survey: Survey) -> Iterator[Hazard]:
    record = survey.run.record
    if not any(stage.additions for stage in record.stages):
        return
    for passes in _repeated(survey):
        for name, accumulator in _accumulators(passes[0].step).items():
            adding = [
                each
                for each in passes
                if each.task in record.stages[each.stage].additions.get(accumulator.aid, ())
            ]
            spoilt = _spoilt_reading(survey, accumulator.aid, adding)
            if spoilt and _adds_up(survey, passes[0].step, accumulator):
                reading, counted = spoilt
                step, program = counted[0].step, survey.program
                where = f"{program.relative(reading.file)}:{reading.line}"
                times = "twice" if len(counted) == 2 else f"{len(counted)} times"
                yield Hazard(
                    TWICE,
                    f"`{name}` is {reading.value} at {where}, having counted records {times}",
                    [*code.method_site(program, step.call), *_additions(survey, step, name)],
                    [f"computed for {each}" for each in _actions(survey, counted)],
                    [_why(survey, counted)],
                    edits=list(_caching(survey, step)),
                )


def unseeded(survey: Survey, disagreed: bool = False) -> Iterator[Hazard]:
    """`disagreed` says that a replay differed from the run, which is a second evaluation."""
    if not any(map(_DRAWING.search, survey.run.record.sources.values())):
        return
    for passes in _repeated(survey, least=1 if disagreed else 2):
        with contextlib.suppress(*TRAPPED):
            whole = [each for each in passes if _depends_on_all(survey, each)]
            telling = [each for each in whole if _varies(survey, _seen_by(survey, each))]
            if len(telling) + disagreed >= 2 and (found := _varies(survey, [passes[0].step])):
                yield from _chance(survey, telling, found)


def _chance(survey: Survey, passes: list[Pass], found: tuple[str, str]) -> Iterator[Hazard]:
    step, program = passes[0].step, survey.program
    drawn = draws(survey.run.record.sources, lambda: flow([step], survey.records(step)[:200]))
    sites = [where.site for each in drawn if (where := code.of_instruction(program, each))]
    sites = sites or _calls_by_name(survey, step)
    if sites:
        twice = len(passes) > 1
        yield Hazard(
            CHANCE,
            f"{CHANCE}: the same records gave {found[0]}, and then {found[1]}",
            [*dict.fromkeys(sites), *code.method_site(program, step.call)],
            [f"computed for {each}" for each in _actions(survey, passes)],
            [
                _why(survey, passes) if twice else "So no replay can repeat what the run did.",
                "A generator that is seeded from the record or its partition repeats its draws.",
            ],
            edits=list(_caching(survey, step)) if twice else [],
        )


def _calls_by_name(survey: Survey, step: Step) -> list[Site]:
    """NumPy's generators are compiled in a way that no profiler sees."""
    return [
        each.site
        for each in _source_of(survey, step)
        if isinstance(each.node, ast.Call) and re.search(r"random|rng", ast.unparse(each.node.func))
    ]


def _source_of(survey: Survey, step: Step) -> Iterator[Code]:
    for function in functions_in(thawed([step])[0]):
        if source := code.of_function(survey.program, function):
            yield from source.within()


def _repeated(survey: Survey, least: int = 2) -> Iterator[list[Pass]]:
    """For each call with a function, the passes over the partition that was computed most."""
    run = survey.run
    passes: dict[object, dict[int, list[Pass]]] = defaultdict(lambda: defaultdict(list))
    action = 0
    for stage, ran in zip(run.stages, run.record.stages, strict=True):
        while action + 1 < len(run.record.actions) and run.record.actions[action].stage < stage.id:
            action += 1
        for task in ran.seconds if stage.root in survey.stage_of else ():
            for step_id, partition in stage.nodes(task):
                step = stage.steps[step_id]
                if step.closure and flows(step):
                    before = run.plan[step.parents[0]]
                    same = step.call.id, step.operator, before.call.id, type(before.operator)
                    passes[same][partition].append(Pass(action, stage.id, task, step))
    for by_partition in passes.values():
        if len(most := max(by_partition.values(), key=len)) >= least:
            yield most


def _accumulators(step: Step) -> dict[str, Accumulator[object]]:
    found: dict[str, Accumulator[object]] = {}
    for function in functions_in(thawed([step])[0]):
        named = variables(function) | dict(
            zip(
                reversed(function.__code__.co_varnames[: function.__code__.co_argcount]),
                reversed(function.__defaults__ or ()),
                strict=False,
            )
        )
        found |= {name: each for name, each in named.items() if isinstance(each, Accumulator)}
    for holder in thawed([step])[0]:  # a bound method's object, or what a partial was given
        held = getattr(getattr(holder, "__self__", None), "__dict__", {})
        held = held | getattr(holder, "keywords", {})
        found |= {name: each for name, each in held.items() if isinstance(each, Accumulator)}
    return found


def _spoilt_reading(
    survey: Survey, accumulator: int, passes: list[Pass]
) -> tuple[Reading, list[Pass]] | None:
    """The first time that the driver read it after several passes, with no reset between."""
    since = latest = 0
    for reading in survey.run.record.readings:
        if reading.accumulator == accumulator:
            since = reading.actions if reading.value is None else since
            start = latest if _takes_difference(survey, reading) else since
            if len(counted := [e for e in passes if start <= e.action < reading.actions]) > 1:
                return reading, counted
            latest = reading.actions
    return None


def _takes_difference(survey: Survey, reading: Reading) -> bool:
    lines = survey.run.record.sources.get(reading.file, "").splitlines()
    return any(re.search(r"\.value\s*-", line) for line in lines[reading.line - 1 : reading.line])


def _adds_up(survey: Survey, step: Step, accumulator: Accumulator[object]) -> bool:
    """Not if adding twice is as adding once, as for a set or a maximum."""
    additions().clear()
    flow([step], survey.records(step))
    if (update := additions().get(accumulator.aid)) is None:
        return type(accumulator.accum_param).__name__ == "AddingAccumulatorParam"
    twice = accumulator.accum_param.addInPlace(copied(update), copied(update))
    return canonical(twice) != canonical(update)


def _additions(survey: Survey, step: Step, name: str) -> list[Site]:
    return [
        each.site
        for each in _source_of(survey, step)
        if isinstance(each.node, ast.Call | ast.AugAssign)
        if re.match(rf"(\w+\.)?{name}\s*(\.add\(|\+=)", each.text)
    ]


def _depends_on_all(survey: Survey, each: Pass) -> bool:
    """A glance at a few records, and the bounds of a sort, need not agree with the rest."""
    action = survey.run.record.actions[each.action]
    if action.kind == "internal":
        return action.call.method == "zipWithIndex"
    return action.call.method not in _PARTIAL or action.stage != each.stage


def _seen_by(survey: Survey, each: Pass) -> list[Step]:
    """The step and those after it in its stage, which may hide the difference, as a count does."""
    steps, chain = survey.run.stages[each.stage].steps.values(), [each.step]
    while after := next((s for s in steps if s.parents == (chain[-1].id,) and flows(s)), None):
        chain.append(after)
    return chain


def _varies(survey: Survey, chain: list[Step]) -> tuple[str, str] | None:
    first = flow(chain, survey.records(chain[0]))
    for _ in range(TRIES):
        if canonical(again := flow(chain, survey.records(chain[0]))) != canonical(first):
            step = chain[-1].operator
            if len(first) != len(again) or (isinstance(step, Each) and step.kind == "filter"):
                if len(first) != len(again):
                    return f"{len(first):,} results", f"{len(again):,}"
                continue
            one, other = next(
                p for p in zip(first, again, strict=True) if len({*map(canonical, p)}) > 1
            )
            return show(one, 60), show(other, 60)
    return None


def _actions(survey: Survey, passes: list[Pass]) -> list[str]:
    actions: list[ActionRecord] = [survey.run.record.actions[each.action] for each in passes]
    return [
        "a hidden pass of " * (action.kind == "internal") + code.place(survey.program, action.call)
        for action in actions[:4]
    ]


def _why(survey: Survey, passes: list[Pass]) -> str:
    step = code.place(survey.program, passes[0].step.call)
    users = " and for ".join(dict.fromkeys(_actions(survey, passes)))
    return f"The RDD of {step} is not cached, so Spark computes it anew for {users}."


def _caching(survey: Survey, step: Step) -> Iterator[tuple[Edit, ...]]:
    call: Code | None = code.of_call(survey.program, step.call)
    if call:
        end = call.module.span(call.node)[1]
        yield (put("method", 1, (end, end), ".cache()").at(call.module, call.site, False),)
