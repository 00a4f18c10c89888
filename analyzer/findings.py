"""What a diagnosis says. Every report is drawn from this model; as JSON it is the findings file.

Values appear as text, already cut to size, so showing a report never runs the user's code.
"""

import traceback
from dataclasses import dataclass, field
from typing import Literal

FORMAT = 1
HAND_OFF = "hand-off"  # the method of a step that reads what an earlier one wrote

Kind = Literal["wrong-output", "crash", "missing-output", "hazard"]
Role = Literal["culprit", "witness"]
Blame = Literal["code", "data", "undecided"]


@dataclass
class StepValue:
    """What one call of the job made of a record."""

    step: int
    method: str
    file: str
    line: int
    outcome: Literal["value", "kept", "dropped", "raised"]
    value: str = ""
    in_run: str | None = None  # the run's output, on the last value of a replay that gave another


@dataclass
class Input:
    source: str
    line: int
    text: str
    role: Role = "culprit"
    path: list[StepValue] = field(default_factory=list)
    parsed: str | None = None  # the row that a reader made of the text, where it lost something


@dataclass
class Operation:
    """An expression of the user's. `code` starts at `line` and `column`, and may span lines."""

    file: str
    line: int
    column: int
    code: str
    score: float
    function: str = ""
    values: list[str] = field(default_factory=list)  # such as "-21.75 - 24 = -45.75"
    evidence: str = ""  # such as "ran for 2 of 2 failing records, 0 of 22 passing"
    probability: float | None = None  # that it is the cause, if the fitted ranking placed it
    features: dict[str, float] = field(default_factory=dict)  # that the ranking was given


@dataclass
class DerivedValue:
    """One value in the derivation of a wrong cell. Those that it was computed from follow it."""

    depth: int  # 0 for the wrong cell, and one more than that of the value which it went into
    name: str  # of its column; empty for a part of an expression, or for a whole record
    value: str
    how: str = ""  # such as "km * per_km" or "sum(fare) over 611 rows"; empty for an input
    file: str = ""  # of the code or, for an input, its source
    line: int = 0
    is_input: bool = False
    remark: str = ""  # what happened here, such as "no row of the right side matched"
    left_out: int = 0  # rows or values that it was also computed from, and that are not listed
    is_key: bool = False  # among the ten or so that tell most


@dataclass
class Event:
    """Something that happened to rows at one place, and how many outputs it lies behind."""

    kind: str  # such as "null-born" or "join-multiplied"
    text: str  # such as "this join gave 2 rows for 1, where tariff_id = 'T7'"
    file: str
    line: int
    column: int
    code: str
    failing: int  # outputs that it lies behind
    of_failing: int
    passing: int
    of_passing: int


@dataclass
class Breakdown:
    """The inputs that account for most of an aggregate's excess or shortfall."""

    column: str  # of the output; empty if the output has only one number
    value: str
    condition: str  # on input columns, such as "channel = 'test'"
    source: str
    share: float  # of the excess or the shortfall
    rows: int  # of those behind the output, that meet the condition
    of_rows: int
    without: str  # the value that a replay gave without those rows


@dataclass
class Answer:
    value: str  # what the row would be, or that it would be absent
    diff: str  # the edit that makes it so


@dataclass
class Question:
    """An output, and what edits that pass the oracles but are not recommended make of it."""

    output: str  # as the run gave it
    answers: list[Answer]
    chosen: int | None = None  # the index of the answer that the user gave


@dataclass
class Repair:
    diff: str
    verified: bool
    effect: str = ""  # what it changed when it was run, or why it is unverified


@dataclass
class Frame:
    """A frame of the user's in a traceback. Columns count UTF-8 bytes, as code objects do."""

    file: str
    function: str
    line: int
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None

    @classmethod
    def all_of(cls, error: BaseException) -> list["Frame"]:
        """Returns the frames of the error's traceback, outermost first."""
        return [
            cls(at.filename, at.name, at.lineno or 0, at.colno, at.end_lineno, at.end_colno)
            for at in traceback.extract_tb(error.__traceback__)
        ]


@dataclass
class Spread:
    """Where a failing number sits among the others."""

    label: str
    failing: list[float]
    others: list[float]  # a sample


@dataclass
class Finding:
    kind: Kind
    summary: str
    count: int = 1
    traced: int = 0
    trials: int = 0
    minimal: bool = False
    inputs: list[Input] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    blame: Blame = "undecided"
    exact: bool = True  # false if the trace crossed a step whose lineage is coarse
    outputs: list[str] = field(default_factory=list)  # the first few of the `count`
    frames: list[Frame] = field(default_factory=list)  # outermost first
    narrowing: list[int] = field(default_factory=list)  # records left after each reduction
    spread: Spread | None = None
    notes: list[str] = field(default_factory=list)
    cause: str = ""  # the summary with no record in it, such as "ValueError", for redacted reports
    derivation: list[DerivedValue] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # the most telling first
    breakdown: Breakdown | None = None
    question: Question | None = None
    is_certain: bool = True  # false if the evidence does not single out the first operation


@dataclass
class StepSummary:
    """One call of the job, such as a `map` or a `join`."""

    step: int
    method: str
    file: str
    line: int
    parents: list[int]
    name: str = ""  # the variable that holds it
    records: int | None = None
    task_seconds: list[float] = field(default_factory=list)  # of the slowest stage that it ends
    largest_keys: list[tuple[str, int]] = field(default_factory=list)
    slowest: list[tuple[str, float]] = field(default_factory=list)  # record, seconds
    column: int = 0  # of the method's name, in UTF-8 bytes
    lost: int = 0  # rows that entered it and went into none
    extra: int = 0  # rows that it made beyond one for each that went on
    nulls: dict[str, int] = field(default_factory=dict)  # rows in which each column turned null


@dataclass
class Flow:
    """The rows at each step of a replay, from the raw inputs of earlier jobs to the outputs."""

    steps: list[StepSummary]  # each after its parents
    is_whole: bool  # the replay had all the input, so its counts are the run's


@dataclass
class Change:
    key: str
    column: str  # empty for a row that was added or removed
    then: str
    now: str


@dataclass
class Comparison:
    """How the outputs differ from those of a revision, a run or a table."""

    against: str
    key: list[str]  # the columns by which rows are matched; empty for an output's first value
    rows: int  # that it has
    changed: int
    added: int
    removed: int
    columns: dict[str, int]  # the rows in which each has changed
    changes: list[Change]  # the first hundred


@dataclass
class Seconds:
    job: float = 0.0
    inputs: float = 0.0
    operations: float = 0.0
    repairs: float = 0.0
    verification: float = 0.0  # of repairs, on the whole input


@dataclass
class Report:
    format: int = FORMAT
    engine: str = "local"
    seconds: Seconds = field(default_factory=Seconds)
    findings: list[Finding] = field(default_factory=list)
    run: str = ""
    command: list[str] = field(default_factory=list)  # the script and its arguments
    checks: list[str] = field(default_factory=list)  # the oracles, in words
    judged: int | None = None  # how many outputs they saw
    steps: list[StepSummary] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)  # by path from the script's folder
    notes: list[str] = field(default_factory=list)
    redacted: bool = False
    unchecked: list[str] = field(default_factory=list)  # what could not be checked, and why
    unjudged: list[str] = field(default_factory=list)  # other actions, which no check fits
    comparison: Comparison | None = None
    flow: Flow | None = None
    actions: list[str] = field(default_factory=list)  # whose outputs were judged
    number: int = 0  # among the diagnoses of its run, from 1; 0 until it is stored
