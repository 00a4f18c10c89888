"""Probed runs of the job's functions on the records that were lost."""

from collections.abc import Callable
from typing import Any

from ....analyzer.closures import Adapter
from ....analyzer.search.records import Records
from ....analyzer.steps import Step
from ....analyzer.values import copied
from ....rewriter.probes.recorder import Recorder
from ....rewriter.probes.spectrum import Spectrum
from ....rewriter.program import Program
from .hunt import Hunt
from .relaxed import Experiment, relaxed


def of_step(program: Program, hunt: Hunt, step: Step, record: Any) -> Spectrum:
    parent = hunt.run.plan[step.parents[0]]
    steps, start = relaxed([parent, step], (), {}), {(parent.id, 0): [copied(record)]}
    return _probed(program, lambda adapt: Experiment(steps, start, hunt.run.shared, adapt))


def of_inputs(program: Program, hunt: Hunt, inputs: Records, last: int) -> Spectrum:
    return _probed(program, lambda adapt: hunt.run.replay(hunt.stage, inputs, last, adapt=adapt))


def _probed(program: Program, work: Callable[[Adapter], object]) -> Spectrum:
    recorder = Recorder()
    with program.probed(recorder) as variant:
        work(variant.adapt)
    return recorder.take()
