"""What a dataflow can tell of the records that its steps dropped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from ...analyzer.display import show
from ...analyzer.findings import Operation
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.mismatches import closest, contrast, is_null, near_match
from ...analyzer.search.records import Records
from ...analyzer.steps import Call
from ...rewriter.edits.edit import Edit
from ...rewriter.sites import Site

MOST_TRIED = 5000  # dropped records of one step

Tracing = Callable[[Records], Records]


@dataclass
class Drop:
    """Some records that one call dropped, and why it dropped the first of them."""

    call: Call | None  # None if nothing did, and they went into other `outputs`
    site: Site | None  # of the call
    inputs: Records  # that the first few of them came from
    witnesses: Records = field(default_factory=Records)  # inputs that they met, or almost met
    node: LogicalPlan | None = None  # which of a query's filters and joins it was
    noun: str = "record"
    count: int = 1
    is_counted: bool = True  # if not, there are `count` or more
    record: str = ""  # the first of them, as it is shown
    crashed: bool = False  # they raised, and the run skipped them

    operations: list[Operation] = field(default_factory=list)  # that decided it
    notes: list[str] = field(default_factory=list)
    is_near_miss: bool = False  # a value almost matched, so the drop was hardly intended

    # What a replay made of them when they were let through, and what else that took.
    outputs: dict[int, Any] = field(default_factory=dict)  # by the wanted ones' numbers
    change: str = ""  # if the call did more than keep them, such as "that partner"
    later: Sequence[Call] = ()  # that had to let them through too
    starved: Sequence[tuple[Any, Call]] = ()  # keys that had no match at a join for lack of them
    rivals: Sequence["Drop"] = ()  # of other records, which would have made the same outputs

    # For repairs, likeliest first.
    edits: list[tuple[Edit, ...]] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)

    def note_near_miss(self, value: Any, other: Any) -> None:
        """Notes that a condition compared the value with one that it almost equals."""
        self.notes.append(f"{show(value, 80)} is compared with {contrast(value, other)}.")
        self.is_near_miss = True

    def note_unmatched(self, join: str, key: Any, others: Sequence[Any], is_sql: bool) -> list[Any]:
        """Notes that the other side of a join lacks the key. Returns one that is almost it."""
        named, near = "null" if key is None and is_sql else show(key, 80), []
        if is_sql and None in (key if isinstance(key, tuple) else (key,)):
            why = ": a null key equals nothing, not even another null"
        elif is_null(key):
            why = ": it is null or empty"
        elif near := near_match(key, others):
            why = f". The nearest on the other side is {contrast(key, near[0])}"
        elif alike := closest(key, (e for e in others if e != key and not isinstance(e, int))):
            why = f". The nearest on the other side is {show(alike[0], 80)}"
        elif others:
            why = f". The other side has keys like {show(others[0], 80)}"
        else:
            why = ": the other side is empty"
        self.notes.append(f"At the {join}, the key {named} has no match{why}.")
        self.is_near_miss |= bool(near)
        return near

    def traced(self, trace: Tracing) -> "Drop":
        """Returns the same drop, with the inputs that `trace` gives for its own."""
        return replace(self, inputs=trace(self.inputs), witnesses=trace(self.witnesses))


class EmptyStep(NamedTuple):
    """The step from which on a job had no records."""

    step: int
    drop: Drop  # of all that it took in; it explains a near miss, if there is one
    is_source: bool
    taken: Sequence[int] = ()  # how many records each parent had, if the run counted them
    one_line_files: Sequence[str] = ()  # if their only lines are all that it took in


class DropSearch(Protocol):
    """Looks for what became of the records that would have made some wanted outputs."""

    @property
    def trials(self) -> int:
        """How many replays it has run."""

    @property
    def is_thorough(self) -> bool:
        """Whether `confirmed` could try every dropped record."""

    def confirmed(self) -> Drop | None:
        """Returns the likeliest drop whose records make a wanted output when let through."""

    def cut_off(self) -> Drop | None:
        """Returns the wanted outputs that were computed, and that a last limit left out."""

    def mentioning(self) -> Drop | None:
        """Returns what became of the inputs that hold the wanted words."""

    def first_empty(self) -> EmptyStep | None:
        """Returns None if the job has outputs."""

    def null_padded(self, inputs: Records, outputs: Records) -> list[Drop]:
        """Returns the outer joins that padded those inputs' rows on their way to the outputs."""
        return []
