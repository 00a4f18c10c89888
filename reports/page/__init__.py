"""The HTML report: one file with no script, which opens offline."""

import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...analyzer.findings import Report
from .. import derivations, diffs, performance, snippets, wording
from ..text import brief, counted, lines_of
from . import changes, charts, graph, source

MAX_BYTES = 2_000_000
TEMPLATES = Path(__file__).parent.parent / "templates"


@dataclass(frozen=True)
class PageLimits:
    findings: int
    items: int  # of each list within a finding
    source_lines: int
    derived: int  # values of a derivation, events, columns and steps


# The page takes the first that fits. The last is too small for any report to fill MAX_BYTES.
_LIMITS = (
    PageLimits(20, 20, 2000, 1000),
    PageLimits(10, 6, 500, 200),
    PageLimits(4, 3, 100, 30),
    PageLimits(1, 2, 15, 5),
)


def render(report: Report) -> str:
    template = environment().get_template("report.html")
    for limits in _LIMITS:
        findings = report.findings[: limits.findings]
        listings = source.listings(report.sources, findings, limits.items, limits.source_lines)
        page = template.render(
            report=report, findings=findings, limits=limits, listings=listings, can_answer=False
        )
        if len(page.encode()) < MAX_BYTES:
            break
    return page


@cache
def environment() -> Environment:
    """Loads the templates, with the styles and the `plan` macro that other pages share."""
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.globals.update(
        changes=changes,
        charts=charts,
        counted=counted,
        derivations=derivations,
        diffs=diffs,
        graph=graph,
        performance=performance,
        snippets=snippets,
        wording=wording,
    )
    made.filters.update(
        command=shlex.join,
        lines=lines_of,
        median=median,
        brief=brief,
        duration=wording.duration,
        thousands="{:,}".format,
    )
    return made


def _shown(value: object) -> object:
    """Shortens and masks every value that a template prints, before it is escaped."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return brief(value, wording.PROSE)
    return round(value, 2) if isinstance(value, float) else value
