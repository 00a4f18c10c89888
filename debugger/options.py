"""How a job is to be run and diagnosed. The command line, the API and pytest all make one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..analyzer.cells import Line

Optimisation = Literal["lineage", "pushdown", "overlap", "influence", "memo"]


class ChosenRows(NamedTuple):
    """The rows that one of the job's own checks looked at. An edited job has the same actions."""

    action: int  # its index
    back: int = 0  # so many steps before that action's frame


class Baseline(NamedTuple):
    """What `--against` names: a git revision or a stored run."""

    name: str
    files: Mapping[str, str | None]  # by real path, its code that may differ; None if it had none
    run: str = ""  # the id, if it is a run


@dataclass(frozen=True)
class Options:
    # Running the script
    engine: Literal["auto", "local", "spark"] = "auto"
    master: str | None = None
    remote: str | None = None  # the URL of a Spark Connect server
    workers: int | None = None  # None: the usable cores
    store: str = ".bigdebug"  # a folder or an fsspec URL
    lineage: bool = True
    reuse: bool = True
    on_crash: Literal["stop", "skip", "ask"] = "stop"
    memory: int = 1 << 30  # bytes that a task may hold before it spills
    store_limit: int = 10 << 30  # bytes
    linger: bool = False  # Spark outlives the script's `stop()`, for the debugging that follows
    sandboxed: bool = False  # its writes go to scratch, and it is stopped at any other effect
    hand_offs: bool = True  # a source is traced to the write that made its files
    module: bool = False  # the script is the name of a module, as for `python -m`
    py_files: Sequence[str] = ()

    # Diagnosing the run
    at: Line | None = None  # the line of the action to judge
    rows: ChosenRows | None = None  # to judge, in place of an action's outputs
    against: Baseline | None = None  # whose outputs are the truth
    column: str | None = None  # the wrong cell of the failing outputs
    formula: str = "tarantula"
    budget: float | None = None  # seconds for finding inputs and operations; None suits the job
    mutation: bool = True  # try edits, to rank operations and find repairs
    without: Collection[Optimisation] = ()
    rerun: bool = True  # false if there is no script to run again, as under pytest
    reproducer: str | None = None  # a folder to write
