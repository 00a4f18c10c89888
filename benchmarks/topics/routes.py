"""The real bugs by each route to a diagnosis: the command, an open session and Spark Connect."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from corpus.real_bugs import DEVELOPMENT, JOB, Case, cases
from corpus.server import connect_server

from ..asking import SessionDebugger
from ..harness import CACHE, Settings, note, table
from ..warm import QUICK_JVM, WarmDebugger
from .real_bugs import (
    FIRST,
    OFFERED,
    TIMEOUT,
    TOP_THREE,
    UNDERLINED,
    Diagnoser,
    Scores,
    missed,
    placed,
)

COMMAND, SESSION, CONNECT = ROUTES = "command", "why", "connect"
MEASURES = FIRST, TOP_THREE, UNDERLINED, OFFERED

_NEEDS_CLASSIC = re.compile(r"[sS]parkContext|\.rdd\b|\._j[a-z]|\._sc\b|SQLContext")


def run(settings: Settings) -> Iterator[str]:
    """Nothing that is printed or kept says how any one held-out case went."""
    chosen = [
        case for case in cases(settings.half) if not settings.cases or case.name in settings.cases
    ]
    remote = [e for e in chosen if not _NEEDS_CLASSIC.search((e.folder / JOB).read_text("utf-8"))]
    scores = {
        route: _scores(route, remote if route == CONNECT else chosen, settings.half)
        for route in settings.routes or ROUTES
    }
    for route, own in (SESSION, chosen), (CONNECT, remote):
        compared = [each for each in ROUTES[: ROUTES.index(route) + 1] if each in scores]
        if route in scores:
            results = [[scores[each][case.name] for case in own] for each in compared]
            rows = [[m, *(_share(m, [s for s, _ in e]) for e in results)] for m in MEASURES]
            rows.append(["Median seconds", *(f"{median(t for _, t in e):.1f}" for e in results)])
            yield table(f"{len(own)} real bugs ({settings.half})", ["Measure", *compared], rows)


def _scores(route: str, chosen: list[Case], half: str) -> dict[str, tuple[Scores, float]]:
    found = {}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="bigdebug-benchmark-")))
        (stage := scratch / "stage").mkdir()
        kind, options = SessionDebugger if route == SESSION else WarmDebugger, []
        if route == CONNECT:
            server = connect_server(stage, {"SPARK_SUBMIT_OPTS": QUICK_JVM})
            options = ["--remote", stack.enter_context(server)]
        diagnoser = Diagnoser(stack.enter_context(closing(kind(TIMEOUT))), stage)
        root = (CACHE if half == DEVELOPMENT else scratch) / "routes" / route
        for number, case in enumerate(chosen, 1):
            shutil.rmtree(root / case.name, ignore_errors=True)
            started = time.perf_counter()
            [findings] = diagnoser.findings(case, JOB, root / case.name, [options + case.oracle])
            found[case.name] = (own := placed(case, findings)), time.perf_counter() - started
            detail = f" {case.name}: missed {missed(own) or 'nothing'}" * (half == DEVELOPMENT)
            note(f"{route} {number}/{len(chosen)}{detail}")
        note(f"{route}: {diagnoser.unanswered} with no answer, {diagnoser.unchecked} in part")
    return found


def _share(measure: str, results: list[Scores]) -> str:
    marks = [each[measure] for each in results if measure in each]
    return f"{sum(marks)}/{len(marks)} ({sum(marks) / max(len(marks), 1):.0%})"
