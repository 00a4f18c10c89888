"""Calls udfs in this process: twice, and beside what Spark makes of their results."""

import functools
import re
from collections.abc import Iterator

from .....analyzer.detectors.observations import Evaluation, Randomness, UdfResults
from .....analyzer.display import show
from .....analyzer.search.records import Records, Ref
from .....rewriter import code
from .....runner.dataframe.replayed import ReplayedUdf
from .....runner.store.record import ActionRecord
from ...experiments import random_calls
from .sampling import FrameSampler, on_spark

TRIES = 4
_KEEPING = ("cache", "persist", "checkpoint", "localCheckpoint")
_CACHES_A_TABLE = re.compile(r"(?i)cache\s*(lazy\s+)?table")  # a run does not say which


def udf_results(sampler: FrameSampler) -> Iterator[UdfResults]:
    for step, call, number in _calls(sampler):
        results = call.results(number)
        odd = [at for at, each in enumerate(results) if call.is_mistyped(each)]
        if odd and (function := code.of_function(sampler.program, call.udf.function())):
            kept = call.in_spark(number)
            yield UdfResults(
                *sampler.about(step, functools.partial(_origins, call, number)),
                function.node,
                [each.node for each in code.results(function)],
                call.declared,
                [((step, 0, at), results[at], kept[at]) for at in odd],
            )


def randomness(sampler: FrameSampler) -> Iterator[Randomness]:
    for step, call, number in _calls(sampler) if len(sampler.actions) > 1 else ():
        yield _randomness(sampler, step, call, number)


def _calls(sampler: FrameSampler) -> Iterator[tuple[int, ReplayedUdf, int]]:
    """Yields each call of a udf with its step, and with the trial's number in it."""
    if not sampler.trials.has_udfs:
        return
    trial, recording = sampler.trial, sampler.run.recording
    for call, number in trial.every_udf_call():
        frames = (e.id for e in recording.frames_upto(trial.term) if _uses(sampler, e.id, call))
        yield recording.steps[next(frames)], call, number


def _origins(call: ReplayedUdf, trial: int, *refs: Ref) -> Records:
    return call.origins(trial, [at for *_, at in refs])


def _randomness(sampler: FrameSampler, step: int, call: ReplayedUdf, number: int) -> Randomness:
    run, program, results = sampler.run, sampler.program, functools.partial(call.results, number)
    calls = functools.cache(functools.partial(random_calls, program, results))

    def two_results() -> tuple[str, str] | None:
        first = [show(each, 60) for each in results()] if calls() else []
        for _ in range(TRIES if first else 0):
            for one, other in zip(first, (show(each, 60) for each in results()), strict=True):
                if one != other:
                    return one, other
        return None

    def computes(action: ActionRecord) -> bool:
        kept = run.recording.upto(term := run.recording.term_of(action.step))
        is_kept = any(each.method in _KEEPING and _uses(sampler, each.id, call) for each in kept)
        if is_kept or any(_CACHES_A_TABLE.search(each.text) for each in program.modules):
            return False
        with on_spark():
            frame = run.whole.rebuilder[term]
            frame = frame.groupBy().count() if action.call.method == "count" else frame
            return sampler.trials.computes(frame, call.term)

    evaluations = [
        Evaluation(
            at, e.call.method, code.place(program, e.call), shows=functools.partial(computes, e)
        )
        for at, e in enumerate(sampler.actions)
        if _uses(sampler, run.recording.term_of(e.step), call)
    ]
    return Randomness(*sampler.about(step), evaluations, two_results, calls)


def _uses(sampler: FrameSampler, frame: int, call: ReplayedUdf) -> bool:
    return any(each.id == call.term for each in sampler.run.recording.upto(frame))
