"""The records that crashed a job of RDDs, which its tasks noted as they ran."""

import dataclasses

from ....analyzer.search.records import Records
from ....runner.stages.stage import TaskCrash
from ....runner.store.record import RunRecord
from ..protocol import TRACED_CRASHES, CrashGroup, Dataflow


def noted_crashes(record: RunRecord, dataflow: Dataflow, crashes: list[TaskCrash]) -> CrashGroup:
    """Takes crashes with one cause, and the dataflow that ends at the first of them."""
    first, example = crashes[0], crashes[0].records[0]
    crash = dataclasses.replace(first, count=sum(each.count for each in crashes))
    if not record.lineage:
        advice = "Run it without --no-lineage to see its input lines."
        notes = [f"The record was {example.value}.", advice]
        return CrashGroup(crash, notes=notes, was_skipped=True)
    alike = [each for each in crashes if (each.stage, each.step) == (first.stage, first.step)]
    refs = [(*r.node, r.position) for each in alike for r in each.records if r.position is not None]
    entered = record.steps[example.node[0]].counts
    partition = Records({example.node: range(entered.get(example.node[1], 0))})
    return CrashGroup(
        crash,
        dataflow,
        starts=[Records.of(ref) for ref in refs[:TRACED_CRASHES]] or [partition],
        share=sum(each.count for each in alike) / max(sum(entered.values()), 1),
        is_replayable=example.node[0] != first.step,
        was_skipped=True,
    )
