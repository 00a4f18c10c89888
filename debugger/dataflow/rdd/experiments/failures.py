"""What the inputs of a failure met on their way: the sides of joins, and the driver's tables."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from .....analyzer.detectors.observations import JoinSide, Lookup, Lookups
from .....analyzer.search.records import Records
from .....analyzer.steps import Join
from .....rewriter.probes.recorder import Recorder
from ...driver_tables import lookups
from .sampling import Sampler

REPLAYED = 200  # inputs of a failure
COUNTED = 50_000  # records of a partition


def join_sides(sampler: Sampler) -> Iterator[JoinSide]:
    run, dataflow, failing = sampler.run, sampler.dataflow, sampler.failing
    if not (dataflow and failing and failing.is_reproduced and 2 < len(failing.inputs) <= REPLAYED):
        return
    steps = run.plan.upto(dataflow.step)
    joins = {s.id for s in steps if isinstance(s.operator, Join) and s.call.method.endswith("oin")}
    if not joins:
        return

    def size(side: int) -> tuple[int, int]:
        assert sampler.stage is not None
        sizes = run.scan(sampler.stage, _keys_and_records, side).values()
        return sum(keys for keys, _ in sizes), sum(records for _, records in sizes)

    trial = dataflow.trial(failing.inputs)
    for join in (each for each in trial.joins() if each.number in joins):
        step = run.plan[join.number]
        for parent, side, facing in zip(step.parents, join.sides, join.sides[::-1], strict=True):
            about = *sampler.about(step)[:3], lambda *refs: trial.origins(Records.of(*refs))
            yield JoinSide(*about, side, set(facing.values()), functools.partial(size, parent))


def _keys_and_records(_: int, pairs: Iterator[Any]) -> tuple[int, int]:
    keys = [pair[0] for pair in itertools.islice(pairs, COUNTED)]
    return len(set(keys)), len(keys)


def table_lookups(sampler: Sampler) -> Iterator[Lookups]:
    program, dataflow, failing = sampler.program, sampler.dataflow, sampler.failing
    if dataflow and failing and any(e.kind == "captured" for e in failing.ran or program.sites()):
        found, recorder = list[Lookup](), Recorder()
        needs_all = len(failing.inputs) <= 3 and failing.is_reproduced
        with program.probed(recorder) as variant:
            for ref in (failing.culprits or failing.inputs).sample(8):
                dataflow.trial(failing.inputs if needs_all else Records.of(ref), variant)
                found += lookups(program, recorder.take())
        yield Lookups(*sampler.about(sampler.run.plan[dataflow.step]), found)
