"""Whatever crashes in a fused loop, it gives what plain lists give, and so does its lineage."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bigdebug.analyzer.closures import Closure
from bigdebug.analyzer.steps import Call, Each, Step
from bigdebug.runner.lineage.walk import walk
from bigdebug.runner.stages.operators.fused import fused
from bigdebug.runner.stages.scope import TaskScope
from bigdebug.runner.stages.stage import TaskReport, TaskSettings

CORRECTED = 1  # crashes no function


def function(kind, bad):
    def check(n):
        if n % bad == 0:
            raise ValueError(n)
        return n

    def generate(n):
        yield from (n + 1, n + 2)
        yield check(n) + 3

    return {"map": lambda n: check(n) + 1, "filter": lambda n: check(n) % 3, "flat": generate}[kind]


def reference(steps, record, corrects):
    """One record's outputs, and how many crashes there were on the way."""
    if not steps:
        return [record], 0
    (kind, bad), *rest = steps

    def results(n):
        result = function(kind, bad)(n)
        return [result] if kind == "map" else list(result) if kind == "flat" else [n] * bool(result)

    try:
        items = results(record)
    except ValueError:
        if not corrects:
            return [], 1
        items = results(CORRECTED)
    later = [reference(rest, item, corrects) for item in items]
    return [output for outputs, _ in later for output in outputs], sum(n for _, n in later)


class Correcting(TaskScope):
    may_retry = True

    def crashed(self, step, node, position, value, error, retry=None):
        return (retry.attempt(CORRECTED, None),)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["map", "filter", "flat"]), st.integers(2, 9)),
        min_size=1,
        max_size=4,
    ),
    st.lists(st.lists(st.integers(1, 30), min_size=1, max_size=5), max_size=3),
    st.booleans(),
)
def test_a_record_that_crashes_leaves_nothing_behind(chain, batches, corrects):
    call = Call(0, "map", "job.py", 1)
    steps = [
        Step(id, Each(kind), (id - 1,), 1, call, Closure.freeze(function(kind, bad)))
        for id, (kind, bad) in enumerate(chain, 1)
    ]
    scope = (Correcting if corrects else TaskScope)(
        TaskSettings("lineage", "skip"), TaskReport(0, 0)
    )
    outputs = [each for batch in fused(scope, steps, 0, batches) for each in batch]

    expected = [reference(chain, record, corrects) for batch in batches for record in batch]
    assert outputs == [output for own, _ in expected for output in own]
    assert sum(crash.count for crash in scope.report.crashes) == sum(n for _, n in expected)
    origins = [at for at, (own, _) in enumerate(expected) for _ in own]
    for position, origin in enumerate(origins):
        trace = walk(scope.edges(), {(len(steps), 0): np.array([position])}, forward=False)
        assert trace.found[0, 0].tolist() == [origin]
