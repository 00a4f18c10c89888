"""A debugger for PySpark jobs.

>>> bigdebug.record()  # in a notebook: %load_ext bigdebug
>>> bigdebug.why(daily, "revenue < 0")

>>> run = bigdebug.run("job.py", "flights.csv")
>>> run.outputs().where("value < 0").inputs()
>>> run.debug("value >= 0")
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bigdebug.analyzer.errors import Refusal
    from bigdebug.debugger.api.breakpoint import Breakpoint
    from bigdebug.debugger.api.diagnosis import Findings
    from bigdebug.debugger.api.job import Job, run, start
    from bigdebug.debugger.api.run import Run, open, runs
    from bigdebug.debugger.api.stages import StageProgress
    from bigdebug.debugger.api.table import Table
    from bigdebug.debugger.api.trace import Trace
    from bigdebug.debugger.api.watchpoint import Watchpoint
    from bigdebug.debugger.asking import Crash
    from bigdebug.debugger.session.extension import load_ipython_extension as load_ipython_extension
    from bigdebug.debugger.session.questions import audit, why, why_not
    from bigdebug.debugger.session.recording import record
    from bigdebug.debugger.testing.checks import assert_all
    from bigdebug.runner.encryption import decrypt_text

__all__ = [
    "Breakpoint",
    "Crash",
    "Findings",
    "Job",
    "Refusal",
    "Run",
    "StageProgress",
    "Table",
    "Trace",
    "Watchpoint",
    "assert_all",
    "audit",
    "decrypt_text",
    "open",
    "record",
    "run",
    "runs",
    "start",
    "why",
    "why_not",
]

# Workers import this package too, so nothing is loaded until it is asked for.
_HOMES = {
    "analyzer.errors": ["Refusal"],
    "debugger.api.breakpoint": ["Breakpoint"],
    "debugger.api.diagnosis": ["Findings"],
    "debugger.api.job": ["Job", "run", "start"],
    "debugger.api.run": ["Run", "open", "runs"],
    "debugger.api.stages": ["StageProgress"],
    "debugger.api.table": ["Table"],
    "debugger.api.trace": ["Trace"],
    "debugger.api.watchpoint": ["Watchpoint"],
    "debugger.asking": ["Crash"],
    "debugger.session.extension": ["load_ipython_extension"],
    "debugger.session.questions": ["audit", "why", "why_not"],
    "debugger.session.recording": ["record"],
    "debugger.testing.checks": ["assert_all"],
    "runner.encryption": ["decrypt_text"],
}

if not TYPE_CHECKING:  # or a misspelt name would pass for Any

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"bigdebug.{home}"), name)
        raise AttributeError(f"module 'bigdebug' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
