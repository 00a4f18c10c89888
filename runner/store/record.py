"""What `run.json` holds: enough to list, show and trace a run without loading any pickle."""

import os
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Literal

from ...analyzer.secrets.masker import masker
from ...analyzer.steps import Call, Split, Step, Text
from ..stages.stage import LARGEST_KEYS, TaskCrash, TaskReport

FORMAT = 1

# records: returned, shown or saved; value: a number or the like, made of them;
# effect: a foreach; internal: run by an operator for itself, as sortBy samples its keys.
ActionKind = Literal["records", "value", "effect", "internal"]
ReuseKind = Literal["same", "late", "delta"]  # as it was; with an edit applied; refolded in part

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"  # which an empty string gets too


@dataclass
class StepRecord:
    id: int
    operator: str
    parents: list[int]
    partitions: int
    call: Call
    splits: list[Split] = field(default_factory=list)  # of a text source
    counts: dict[int, int] = field(default_factory=dict)  # records, by partition
    totals: dict[int, int] = field(default_factory=dict)  # the same, of those read to their end
    largest_keys: list[tuple[str, int]] = field(default_factory=list)

    @classmethod
    def of(cls, step: Step) -> "StepRecord":
        operator = step.operator
        splits = list(operator.splits) if isinstance(operator, Text) else []
        name = type(operator).__name__
        return cls(step.id, name, list(step.parents), step.partitions, step.call, splits)


@dataclass
class StageRecord:
    id: int
    root: int
    steps: list[int]
    feeds: dict[int, int]  # the stage behind each Fetch or Stored step
    seconds: dict[int, float] = field(default_factory=dict)  # by finished task
    traced: list[int] = field(default_factory=list)  # the tasks that have a lineage file
    deferred: bool = False  # reuse left some of its lineage to be captured when it is first needed
    additions: dict[int, list[int]] = field(default_factory=dict)  # tasks, by accumulator


@dataclass
class ActionRecord:
    call: Call
    kind: ActionKind
    step: int  # whose records are the action's outputs
    stage: int
    sizes: dict[int, int] = field(default_factory=dict)  # outputs delivered, by partition
    finished: bool = False


@dataclass
class Decision:
    """Whether a stage was served from an earlier run."""

    stage: int
    step: int  # whose records the earlier run stood in for
    kind: ReuseKind
    run: str
    tasks: int = 0  # that it served
    why: str = ""  # it did not serve them all
    rules: list[str] = field(default_factory=list)
    estimates: dict[str, float] = field(default_factory=dict)  # seconds of work, by choice
    edit: str = ""
    before: list[str] = field(default_factory=list)  # the calls of the old plan
    after: list[str] = field(default_factory=list)


@dataclass
class Rebinding:
    """A variable that changed between the call that gave a step its function, and its freezing."""

    step: int
    file: str
    line: int  # the first of the function that reads it
    variable: str
    given: str
    seen: str


@dataclass
class AccumulatorUse:
    """The driver read an accumulator, or set it."""

    accumulator: int
    actions: int  # how many had begun
    value: str | None  # None if it was set
    file: str
    line: int


@dataclass(frozen=True)
class WrittenFile:
    path: str
    size: int
    modified: float


@dataclass
class WriteRecord:
    """The local files that an action on a DataFrame made."""

    stage: int
    folder: str
    files: list[WrittenFile]
    schema: str  # of the frame, as JSON
    by_position: bool = False  # its columns were inserted in their order, whatever their names

    @property
    def has_null_partition(self) -> bool:
        return any(NULL_PARTITION in each.path for each in self.files)


@dataclass
class EarlierRun:
    """A run whose files this one read, directly or not, and what it takes to run that again."""

    id: str
    started: float
    seconds: float
    script: str
    module: str
    arguments: list[str]
    directory: str
    py_files: list[str]
    sources: list[str]
    writes: list[WriteRecord]

    @classmethod
    def of(cls, run: "RunRecord") -> "EarlierRun":
        own = {each.name: getattr(run, each.name) for each in fields(cls)}
        own["sources"] = list(run.sources)
        return cls(**own)


@dataclass
class RunRecord:
    id: str
    script: str  # an absolute path
    arguments: list[str]
    directory: str  # where it ran
    started: float
    format: int = FORMAT
    engine: str = "local"
    master: str | None = None  # of a run on Spark
    lineage: bool = True
    seconds: float = 0.0
    status: int = 0  # the script's exit status
    sources: dict[str, str] = field(default_factory=dict)  # the user's code, by absolute path
    steps: list[StepRecord] = field(default_factory=list)  # by id
    stages: list[StageRecord] = field(default_factory=list)  # by id; feeds come first
    actions: list[ActionRecord] = field(default_factory=list)
    crashes: list[TaskCrash] = field(default_factory=list)
    counters: dict[int, str] = field(default_factory=dict)  # accumulators' last values
    readings: list[AccumulatorUse] = field(default_factory=list)
    rebindings: list[Rebinding] = field(default_factory=list)
    reuse: list[Decision] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # what no diagnosis of it can check
    stopped_at: str = ""  # the effect at which `debug` stopped the script, and its line
    module: str = ""  # the script's name, if it ran as `python -m` runs it
    py_files: list[str] = field(default_factory=list)
    root: str = ""  # the folder from which findings name the code; by default the script's
    writes: list[WriteRecord] = field(default_factory=list)
    earlier: list[EarlierRun] = field(default_factory=list)  # the earliest first

    def __post_init__(self) -> None:
        self.root = self.root or os.path.dirname(self.script)

    @property
    def command(self) -> list[str]:
        """The script, relative to its working directory if inside it, and masked arguments."""
        script = os.path.relpath(self.script, self.directory)
        entry = [self.script if script.startswith("..") else script]
        entry = ["-m", self.module.removesuffix(".__main__")] if self.module else entry
        return masker.mask_arguments([*entry, *self.arguments])

    def stages_upto(self, stage: int) -> list[StageRecord]:
        """Returns the stage and those that feed it, feeds first."""
        wanted = {stage}
        for each in reversed(self.stages[: stage + 1]):
            if each.id in wanted:
                wanted.update(each.feeds.values())
        return [self.stages[each] for each in sorted(wanted)]

    def note_task(self, report: TaskReport) -> None:
        self.crashes += report.crashes
        stage = self.stages[report.stage]
        if not report.stopped:
            stage.seconds[report.partition] = report.seconds
        if report.traced:
            stage.traced.append(report.partition)
        for (step, partition), keys in report.largest_keys.items():
            record = self.steps[step]
            if partition not in record.counts:
                largest = Counter(dict(record.largest_keys)) + Counter(dict(keys))
                record.largest_keys = largest.most_common(LARGEST_KEYS)
        for (step, partition), count in report.counts.items():
            counts = self.steps[step].counts
            counts[partition] = max(count, counts.get(partition, 0))  # a `take` stops short
            if (step, partition) in report.complete:
                self.steps[step].totals[partition] = count
