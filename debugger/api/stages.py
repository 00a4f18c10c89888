"""How far each stage of a job has got."""

from dataclasses import dataclass, field

from ...runner.store.record import RunRecord


@dataclass(frozen=True)
class StageProgress:
    stage: int
    steps: list[int]  # each is a `step` in the `steps` of the job or the run
    tasks: int = 0
    finished: dict[int, float] = field(default_factory=dict)  # seconds, by partition
    crashed: int = 0  # records


def stages_of(record: RunRecord) -> list[StageProgress]:
    """Returns the stages that ran, each with the tasks that finished or crashed."""
    stages = []
    for stage in record.stages:
        crashes = [crash for crash in record.crashes if crash.stage == stage.id]
        if tasks := len({*stage.seconds, *(crash.partition for crash in crashes)}):
            calls = list(dict.fromkeys(record.steps[step].call.id for step in stage.steps))
            crashed = sum(crash.count for crash in crashes)
            stages.append(StageProgress(stage.id, calls, tasks, dict(stage.seconds), crashed))
    return stages
