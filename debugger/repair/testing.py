"""What a reproducer's tests call. Users keep those files, so its names are public."""

import contextlib
import math
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Literal

from ...analyzer.cells import Line
from ...analyzer.oracles.oracles import Oracles
from ...rewriter.program import Program
from ...runner.inline import Lines, Rows, table_key, written
from ...runner.process import temporary
from ...runner.process.sandbox import Limits, Sandbox, Stopped
from ...runner.script import Script
from ...runner.urls import absolute
from ..options import Options
from . import patched_run

__all__ = ["Lines", "Rows", "faults"]

Location = str | os.PathLike[str]


def faults(
    script: Location,
    arguments: Sequence[str] = (),
    *,
    directory: Location = ".",
    module: bool = False,
    py_files: Sequence[Location] = (),
    inputs: Mapping[str, Location | Lines | Rows] | None = None,
    tables: Mapping[str, Rows] | None = None,
    tests: Sequence[str] = (),
    expected: Location | None = None,
    at: Line | None = None,
    engine: Literal["auto", "local", "spark"] = "auto",
) -> list[str]:
    """Runs the script, or the module, from `directory`, and says what is wrong with its outputs.

    `inputs` has what to read in place of each of some paths, and `tables` in place of tables. What
    the script writes goes to scratch, and it ends before any other effect.
    """
    script = os.fspath(script) if module else os.path.abspath(script)
    directory, added = os.path.abspath(directory), list(map(os.path.abspath, py_files))
    with contextlib.chdir(directory):
        job = Script(script, arguments, None, module, added)
    program = Program(job.surroundings.sources, job.root)
    given = {absolute(path, directory): each for path, each in (inputs or {}).items()}
    given |= {table_key(name): rows for name, rows in (tables or {}).items()}
    inline = {name: each for name, each in given.items() if isinstance(each, Lines | Rows)}
    files = {n: os.path.abspath(e) for n, e in given.items() if not isinstance(e, Lines | Rows)}
    sandbox = Sandbox.spawned(patched_run.__name__, list(sys.path))
    with (
        tempfile.TemporaryDirectory(dir=temporary.folder()) as scratch,
        contextlib.closing(sandbox),
    ):
        rerun = patched_run.Rerun(
            script,
            list(arguments),
            directory,
            Options(engine, store=os.path.join(scratch, "store"), module=module, py_files=added),
            Oracles.parse(tests, expected=None if expected is None else os.fspath(expected)),
            scratch,
            program.runnable(()),
            files | written(inline, scratch),
            at,
        )
        try:
            ran: patched_run.Ran = sandbox.ask(rerun, Limits(math.inf, sys.maxsize))
        except Stopped as stopped:
            return [f"the job {stopped}"]
    return ran.faults
