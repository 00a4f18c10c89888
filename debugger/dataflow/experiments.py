"""The experiments that a dataflow makes on a sample of a run, for the detectors of hazards."""

import ast
import contextlib
import dataclasses
import itertools
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple, Protocol

from ...analyzer.delimited import HEAD
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.search.records import Records
from ...analyzer.steps import Split
from ...analyzer.values import Inconclusive
from ...rewriter import code
from ...rewriter.program import Program
from ...rewriter.sites import Site
from ...runner.inputs import read_split

SAMPLED = 1200  # records of each source
SPOTS = 4  # places in a source that they are taken from
FILES = 50  # of a source, whose text is looked at
EXAMPLES = 3  # records that show a fault
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_RANDOM = ("random", "_random", "uuid", "secrets", "numpy.random", "posix")


class Failing(NamedTuple):
    """The inputs behind a failure."""

    inputs: Records  # the fewest that were seen to fail, or else the most influential
    is_reproduced: bool
    traced: Records
    culprits: Records
    ran: Sequence[Site]  # the operations that they ran, if that is known
    is_lost: bool = False  # they were dropped, so only what decides on rows can be the cause

    @property
    def sample(self) -> Records:
        return self.inputs if self.is_reproduced else first_of_each(self.traced)


class Gaps(list[str]):
    """The experiments that gave no result, each with the reason."""

    @contextlib.contextmanager
    def noting(self, place: str) -> Iterator[None]:
        try:
            yield
        except Inconclusive as error:
            self.append(f"{place} was not checked for every hazard. An experiment raised {error}")


class Experiments(Protocol):
    gaps: Gaps

    def observe(self, kind: type) -> Generator[Any, None, None]:
        """Yields the observations of that class. Each can be used until the next is asked for."""

    def plan(self, step: int) -> LogicalPlan:
        """Returns the plan of an action that ran the step."""

    def nodes(self) -> Iterator[LogicalPlan]:
        """Yields the nodes of all its actions' plans."""


def first_of_each(inputs: Records, count: int = SAMPLED) -> Records:
    return Records().union(*(inputs.at(step).slice(0, count) for step in inputs.steps))


def some_of(inputs: Records, failing: Failing | None) -> Records:
    """Returns those of the inputs that the failure needs or, if there is none, the first few."""
    return inputs & failing.sample if failing else inputs.slice(0, EXAMPLES)


def is_met(failing_pairs: int, pairs: int) -> bool:
    """Whether the failing rows fare at a join as all rows do: with no match, or with several."""
    return failing_pairs > 1 if pairs else True


def first_lines(file: Split) -> list[str]:
    batches = read_split(dataclasses.replace(file, start=0, end=file.size))
    return list(itertools.islice((line for _, lines in batches for line in lines), HEAD))


@contextlib.contextmanager
def profiled(note: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(earlier)


def random_calls(program: Program, work: Callable[[], object]) -> list[ast.AST]:
    """Returns the user's calls for random values, in the order that `work` made them."""
    files, found = {each.path for each in program.modules}, dict[code.Instruction, None]()

    def note(frame: FrameType, event: str, callee: Any) -> None:
        caller, module = frame, ""
        if event == "c_call":
            module = callee.__module__ or type(getattr(callee, "__self__", None)).__module__
        elif event == "call" and frame.f_back:
            caller, module = frame.f_back, frame.f_globals.get("__name__", "")
        if module.startswith(_RANDOM) and caller.f_code.co_filename in files:
            found[caller.f_code, caller.f_lasti] = None

    with profiled(note):
        work()
    return [where.node for each in found if (where := code.of_instruction(program, each))]
