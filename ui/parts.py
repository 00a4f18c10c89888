"""The page and its parts as HTML. They share the report's styles, plan, source and findings."""

import dataclasses
import functools
import os
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from ..analyzer.display import show
from ..analyzer.findings import Report, StepSummary
from ..debugger.api.derivation import Derivation
from ..debugger.api.run import Run
from ..debugger.api.stages import StageProgress
from ..debugger.asking import Crash
from ..reports import page as report_page
from ..reports import snippets, wording
from ..reports.calls import by_call
from ..reports.page import graph, source
from ..reports.text import visible
from .session import Session, Subject
from .trail import Trail, View

TEMPLATES = Path(__file__).parent / "templates"
SOURCE_LINES = 2000
LIMITS = report_page.PageLimits(findings=10, items=10, source_lines=0, derived=1000)


def page(subject: Subject) -> str:
    return _render("page.html", **_state(subject), view=None, problem="", report=None)


def job(subject: Subject) -> str:
    """Renders the part of the page that changes while a job runs."""
    return _render("job.html", **_state(subject))


def records(subject: Subject, view: View | None, problem: str = "") -> str:
    return _render("records.html", subject=subject, view=view, problem=problem)


def findings(run: Run, report: Report) -> str:
    """No finding says nothing of the actions that were not judged, so the page names them."""
    others = [each for each in run.actions if report.actions and str(each) not in report.actions]
    remarks = wording.remarks(dataclasses.replace(report, unjudged=[]) if others else report, False)
    report = dataclasses.replace(report, unjudged=list(map(str, others)) or report.unjudged)
    shown = {"others": others, "remarks": remarks, "diagnoses": run.reports()}
    return _render("findings.html", report=report, **shown)


def derivation(run: Run, trail: Trail, column: str, found: Derivation) -> str:
    return _render("derived.html", sources=run.sources, trail=trail, column=column, found=found)


def runs(subject: Subject, session: Session) -> str:
    return _render("runs.html", subject=subject, runs=session.runs(), is_live=session.is_live)


def _state(subject: Subject) -> dict[str, Any]:
    steps, sources = list(subject.steps.values()), subject.either.sources
    breakpoints: dict[tuple[str, int], list[StepSummary]] = defaultdict(list)
    for *_, step in by_call(steps):  # of those that a loop made, the last
        breakpoints[step.file, step.line].append(step)
    return {
        "subject": subject,
        "plan": graph.draw(steps),
        "stages": (subject.job or subject.ended).progress(),
        "ends_of": functools.partial(_ends, subject.steps),
        "crashes": subject.job.crashes if subject.job else [],
        "listings": _listings(tuple(sources.items())),
        "breakpoints": dict(breakpoints),
        "raised_at": functools.partial(_raised_at, sources),
    }


def _ends(steps: dict[int, StepSummary], stage: StageProgress) -> list[StepSummary]:
    """Returns a stage's first step and, if it has others, its last."""
    own = sorted(steps.keys() & stage.steps)
    return [steps[id] for id in own[:1] + own[1:][-1:]]


@functools.lru_cache(maxsize=4)
def _listings(sources: tuple[tuple[str, str], ...]) -> list[source.SourceListing]:
    return source.listings(dict(sources), [], 0, SOURCE_LINES)


def _raised_at(sources: dict[str, str], crash: Crash) -> snippets.Marked | None:
    """Returns the user's innermost expression.

    Frames have whole paths, and sources shorter ones.
    """
    for frame in reversed(crash.frames):
        for file in sorted(sources, key=len, reverse=True):
            if frame.file.endswith(os.sep + file):
                return snippets.frame_line(dataclasses.replace(frame, file=file), sources)
    return None


def _as_typed(record: object) -> str:
    """Returns what a correction starts from.

    A record that one line cannot show whole starts empty.
    """
    text = record if isinstance(record, str) else show(record)
    is_cut = not isinstance(record, str) and "..." in text
    return "" if is_cut or visible(text) != text else text


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> Environment:
    shared = report_page.environment()
    assert shared.loader
    made = shared.overlay(loader=ChoiceLoader([FileSystemLoader(TEMPLATES), shared.loader]))
    made.globals = {**shared.globals, "start": Trail(), "as_typed": _as_typed}
    made.globals |= {"limits": LIMITS, "can_answer": True}
    made.filters = {**shared.filters, "show": show, "clock": _clock}
    return made


def _clock(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
