"""What the workflows ask of a job, whether it has RDDs, DataFrames or both.

Records are named by `Ref`: a step, a partition and a position. Inputs have the same names in the
run and in every trial. Any other record of a trial is named within that trial alone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from ...analyzer.closures import Adapter
from ...analyzer.errors import Refusal
from ...analyzer.evidence.tables import Table
from ...analyzer.findings import Input, Operation, StepValue
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.wanted import Wanted
from ...analyzer.search.budget import Budget
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Call, Node, Split
from ...runner.dataframe.terms import QueryError
from ...runner.stages.stage import TaskCrash

if TYPE_CHECKING:  # these import LibCST
    from ...rewriter.edits.edit import Edit
    from ...rewriter.probes.spectrum import Spectrum
    from ...rewriter.program import Program
    from ...rewriter.sites import Site
    from .driver import DriverCode
    from .drops import DropSearch
    from .experiments import Experiments, Failing

TRACED_CRASHES = 5  # records of one cause, whose inputs are listed

Result = TypeVar("Result")


class Probed(Protocol):
    """The user's functions with probes in them, as `Program.probed` gives."""

    @property
    def adapt(self) -> Adapter: ...


class Cost(NamedTuple):
    """What trials cost."""

    controls: int  # how many trials of other records are affordable, to compare a failure with
    is_local: bool  # a trial runs in this process, and takes no Spark job
    linked: int = 5000  # the most inputs of a trial whose rows are all kept
    probed: int = 60_000  # the most values within Python functions to follow for one finding


class Reading(NamedTuple):
    """How a source step gets its records."""

    files: Sequence[Split] = ()  # of a text source, one for each partition
    parses: bool = False  # its records are rows, which differ from the lines that describe them


@dataclass(frozen=True)
class Lineage:
    """Where some records of the run came from."""

    inputs: Records
    exact: bool = True
    way: Any = None  # the records at the steps between, in the dataflow's own form


class JoinKeys(NamedTuple):
    """The records that met at one join or cogroup of a trial."""

    number: int  # the same in every trial of the dataflow
    sides: Sequence[Mapping[Ref, Any]]  # the key of each record
    outer: Sequence[bool]  # for each side, whether a record without a match may go on


class Crashed(Refusal):
    """Spark raised while it computed a step, perhaps on rows that the run never reached."""

    def __init__(self, message: str, complaint: QueryError) -> None:
        super().__init__(message)
        self.complaint = complaint


class Trial(Protocol):
    """What the job made of some of its input."""

    @property
    def outputs(self) -> dict[Ref, Any]: ...

    @property
    def crashes(self) -> list[TaskCrash]: ...

    def contributions(self) -> list[dict[Ref, Any]]:
        """Returns, for each step that merges records, the values that went into it."""

    def joins(self, outer: bool = False) -> Iterable[JoinKeys]:
        """Returns the joins or, with `outer`, the steps that keep records without a match."""

    def origins(self, records: Records) -> Records:
        """Returns the records that the trial began with, and that these of its own come from."""

    def path(self, source: Ref) -> list[StepValue]:
        """Returns what each call made of that input."""


class Shortcuts(Protocol):
    """What may make a search quicker, and never changes its answer. A dataflow need offer none."""

    @property
    def is_ordered(self) -> bool:
        """Whether outputs that are computed again come in the order of the run."""
        return False

    def stored(self, records: Records) -> bool:
        """Returns whether the run kept these records, so that a trial can begin with them."""
        return False

    def neighbours(self, records: Records) -> Records:
        """Returns the records that went through the same tasks before these."""
        return Records()

    def outliers(self, records: Records, lineage: Lineage, count: int) -> Records:
        """Returns those of the records that come from the `count` oddest stored ones."""
        return Records()

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        """Says that trials of these may follow, so that they can run together."""
        return

    def foresee_traces(self, outputs: Records) -> None:
        """Says that each of these may be traced, so that they can be followed together."""
        return

    def focus(
        self, checks: Sequence[Check], failing: Records, names: Sequence[str], column: str | None
    ) -> None:
        """Says which outputs fail, or none if that is unknown, to rule out other columns.

        `names` are the outputs' columns, and `column` is the one that the user says is wrong.
        """
        return


class Dataflow(Shortcuts, Protocol):
    """A stored run up to one of its steps. Its methods ignore records at other steps."""

    @property
    def step(self) -> int:
        """The last step, whose records are the outputs."""

    @property
    def readings(self) -> Mapping[int, Reading]:
        """The source steps."""

    @property
    def plan(self) -> LogicalPlan: ...

    @property
    def cost(self) -> Cost: ...

    def inputs(self) -> Records:
        """Returns all the records of the source steps."""

    def values(self, records: Records) -> dict[Ref, Any]:
        """Returns inputs as the job got them: lines, rows or other objects."""

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        """Returns the source, line number and text of each input."""

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        """Calls the function on the outputs of each partition. It may raise `Crashed`."""

    def trace(self, records: Records) -> Lineage:
        """Follows inputs, or records that `scan` or `parts` named, back to the sources."""

    def affected(self, inputs: Records) -> Records:
        """Returns the outputs that come from those inputs, as `scan` names them."""

    def directly_affected(self, inputs: Records) -> Records:
        """Returns the `affected`, perhaps less those that only have them in a frame or subquery."""
        return self.affected(inputs)

    def parts(self, records: Records, lineage: Lineage) -> Records:
        """Returns the records that were last merged to make these, or else their inputs."""

    def trial(
        self, records: Records, variant: Probed | None = None, hold: Lineage | None = None
    ) -> Trial:
        """Runs the job on some inputs, or the rest of it on some stored records.

        With `hold`, only what descends from that lineage's records passes a shuffle.
        """

    def table(self, inputs: Records, budget: Budget) -> Table | None:
        """Returns the outputs of a trial, each linked to the rows that it was computed from."""
        return None

    def editor(self, program: "Program") -> "Editor": ...

    def experiments(
        self, program: "Program", failing: "Failing | None" = None
    ) -> "Experiments | None":
        """Returns those on a failure's inputs or else on a sample, if it can make any."""

    def drop_search(self, wanted: Wanted, program: "Program", budget: Budget) -> "DropSearch":
        """Returns a search for the dropped records that would have made those outputs."""


class Editor(Protocol):
    """Relates a dataflow to its source: which operations ran, and which edits it can try."""

    @property
    def driver(self) -> "DriverCode": ...

    @property
    def calls(self) -> Sequence[Call]:
        """The Spark calls whose `Program.call_edits` are worth trying, besides `edits`."""
        return ()

    def observe(self, inputs: Records, probed: "Spectrum") -> "Spectrum":
        """Adds the operations that Spark evaluated in a trial to those that probes saw."""
        return probed

    def edits(self, site: "Site", suggested: Sequence[object], tried: Records) -> Iterable["Edit"]:
        """Returns a site's edits, likeliest first. The values of `tried` may suggest some."""

    def filters(self, bad: Records, tried: Records) -> Iterable[tuple["Edit", float, Records]]:
        """Returns edits that keep `bad` out, each with its size and what it drops of `tried`."""

    def can_try(self, edits: tuple["Edit", ...]) -> bool:
        """Returns whether `edited` takes them. Other edits need a run of the script."""

    def edited(self, edits: tuple["Edit", ...]) -> Callable[[Records, Lineage | None], Trial]:
        """Returns the edited job's `trial`. If that is local, call it in a sandbox only."""


@dataclass
class CrashGroup:
    """The records that crash for one cause."""

    crash: TaskCrash  # an example, with the count of them all
    dataflow: Dataflow | None = None  # ends at the step that raises; None if nothing can be traced
    starts: Sequence[Records] = ()  # the first few that crashed, to trace
    share: float = 0.0  # of the records that could have crashed
    notes: Sequence[str] = ()
    is_replayable: bool = True  # false for a save or a foreach, which have effects
    is_located: bool = True  # false if any input may be the one; a start then stands for all
    was_skipped: bool = False  # the run's outputs lack them
    unreadable: Sequence[Input] | None = None  # if a reader raised, the first lines that it refused
    unchecked: Sequence[str] = ()  # why there may be more groups
    # Whether an input is known to get through when it is joined to other records.
    passes: Callable[[Ref], bool] = lambda _: False
    # Finds the operation that raises on some inputs, where no traceback shows it.
    raiser: Callable[["Program", Records], Operation | None] | None = None
    # Takes the culprits, so that a trial which has them can still give the other outputs.
    set_aside: Callable[[Records], None] = lambda _: None


def outputs_of(dataflow: Dataflow, outputs: Records) -> list[Any]:
    """Returns some of the outputs that `scan` named."""
    wanted = {position for _, _, position in outputs}
    found = dataflow.scan(lambda rows: {at: row for at, row in enumerate(rows) if at in wanted})
    return [found[step, partition][at] for step, partition, at in outputs]
