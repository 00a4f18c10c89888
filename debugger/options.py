"""How a job is to be run and diagnosed. The command line, the API and pytest all make one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

Optimisation = Literal["lineage", "pushdown", "overlap", "influence", "memo"]


@dataclass(frozen=True)
class Options:
    # Running the script
    engine: Literal["auto", "local", "spark"] = "auto"
    master: str | None = None
    workers: int | None = None  # None: the usable cores
    store: str = ".bigdebug"  # a folder or an fsspec URL
    lineage: bool = True
    reuse: bool = True
    on_crash: Literal["stop", "skip", "ask"] = "stop"
    memory: int = 1 << 30  # bytes that a task may hold before it spills
    store_limit: int = 10 << 30  # bytes
    linger: bool = False  # Spark outlives the script's `stop()`, for the debugging that follows
    sandboxed: bool = False  # its writes go to scratch, and it is stopped at any other effect

    # Diagnosing the run
    at: int | None = None  # the line of the action to judge
    column: str | None = None  # the wrong cell of the failing outputs
    formula: str = "tarantula"
    budget: float = 60.0  # seconds for finding inputs and operations
    mutation: bool = True  # try edits, to rank operations and find repairs
    without: Collection[Optimisation] = ()
    rerun: bool = True  # false if there is no script to run again, as under pytest
    reproducer: str | None = None  # a folder to write
