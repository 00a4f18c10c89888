"""Diagnoses a job as its author would in a notebook: runs it in an open session, and asks why."""

import io
import json
import os
import runpy
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bigdebug
from bigdebug.analyzer.errors import Refusal
from bigdebug.debugger.session.questions import explain_crash
from bigdebug.debugger.session.recording import recorder
from bigdebug.runner.process.sandbox import Sandbox, Stopped
from corpus.real_bugs.running import isolated
from corpus.running import last_action, warm_spark

from .warm import ENVIRONMENT, WarmDebugger


class SessionDebugger(WarmDebugger):
    def __init__(self, timeout: float) -> None:
        super().__init__(timeout)
        self._sandbox = Sandbox.spawned(__name__, sys.path)

    def report(self, store: Path, words: Sequence[str]) -> dict[str, Any]:
        """`words` are an oracle of the command's, if any, and the script."""
        self._ask([os.getcwd(), *words])
        self.printed, report = json.loads(self.printed)
        return dict(json.loads(report))


def answer(request: list[str]) -> str:
    os.environ.update(ENVIRONMENT)
    folder, _, *oracle, script = request
    bigdebug.record()
    try:
        with warm_spark(), isolated(Path(folder)):
            findings = _findings(script, oracle)
    except Refusal as refusal:
        raise Stopped(f"was refused: {refusal}") from None
    return json.dumps([findings.render(), findings.render("json")])


def _findings(script: str, oracle: list[str]) -> bigdebug.Findings:
    from pyspark import RDD

    results: list[Any] = []
    recorder().on_collect = lambda each: results.append(each.frame)

    def collect(rdd: Any, real: Any = RDD.collect) -> Any:
        records = real(rdd)
        results.append(rdd)  # after any that PySpark collects on the way
        return records

    try:
        with patch.object(RDD, "collect", collect), last_action(), redirect_stdout(io.StringIO()):
            runpy.run_path(script, run_name="__main__")
    except Exception as error:  # the job's own
        return explain_crash(error)
    match oracle:
        case ["--test", condition]:
            return bigdebug.why(results[-1], f"not ({condition})")
        case ["--wrong", condition]:
            return bigdebug.why(results[-1], condition)
        case ["--missing", condition]:
            return bigdebug.why_not(results[-1], condition)
    return bigdebug.audit(results[-1])
