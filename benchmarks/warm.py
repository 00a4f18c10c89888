"""`bigdebug debug` for one job after another, in a process whose JVM stays up.

Each job gets a new Spark context and the whole command, verification included.
"""

import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from bigdebug.analyzer.errors import ChildError
from bigdebug.cli.group import load
from bigdebug.debugger.repair import patched_run
from bigdebug.runner.process import confinement
from bigdebug.runner.process.sandbox import GRACE, Limits, Sandbox, Stopped
from corpus.running import SPARK_ENVIRONMENT

from .harness import CORES, Failed

# A few hundred rows gain nothing from 200 partitions, or from the optimising compiler.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m"
ENVIRONMENT = SPARK_ENVIRONMENT | {
    "PYSPARK_SUBMIT_ARGS": "--conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=2 "
    f"--driver-java-options '{QUICK_JVM}' pyspark-shell"
}


class WarmDebugger:
    def __init__(self, timeout: float) -> None:
        self._sandbox = Sandbox.spawned(__name__, sys.path)
        self._limits = Limits(CORES * timeout, psutil.virtual_memory().available)
        self.printed = ""  # the text of the latest report

    def report(self, store: Path, words: Sequence[str]) -> dict[str, Any]:
        """The findings file. Words without a script are for the store's latest run."""
        findings = store.with_name("findings.json")
        findings.unlink(missing_ok=True)
        self._ask(["debug", "--json", str(findings), "--store", str(store), *words])
        return dict(json.loads(findings.read_bytes()))

    def run(self, store: Path, words: Sequence[str]) -> None:
        self._ask(["run", "--store", str(store), *words])

    def _ask(self, words: list[str]) -> None:
        try:
            self.printed = self._sandbox.ask([words[0], "--no-progress", *words[1:]], self._limits)
        except (Stopped, ChildError) as stopped:
            raise Failed(f"it gave no answer: {stopped}") from None

    def close(self) -> None:
        self._sandbox.close()


def answer(request: list[str] | patched_run.Rerun) -> patched_run.Ran | str:
    """The end of both sandboxes. The verifier serves many stores, so it is confined to none."""
    with patch.object(confinement, "confine"):
        return (
            patched_run.answer(request)
            if isinstance(request, patched_run.Rerun)
            else _command(request)
        )


def _command(words: list[str]) -> str:
    os.environ.update(ENVIRONMENT)
    with (
        patch.object(Sandbox, "spawned", return_value=_verifier()),
        redirect_stdout(io.StringIO()) as printed,
        suppress(SystemExit),
    ):
        load(words[0]).main(words[1:], standalone_mode=False)
    return printed.getvalue()


class _Lasting(Sandbox):
    def close(self, grace: float = GRACE) -> None:
        """It ends only when it has broken a limit, or with the process that started it."""
        if not grace:
            super().close(grace)


@cache
def _verifier() -> Sandbox:
    return _Lasting.spawned(__name__, sys.path)
