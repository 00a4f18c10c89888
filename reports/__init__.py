"""Findings as terminal text, Markdown, HTML and JSON."""

from importlib import import_module

from ..analyzer.errors import Refusal
from ..analyzer.findings import Report
from ..analyzer.secrets.masker import masker

# Each is imported when asked for, so a table never waits for the page's libraries.
_RENDERERS = {"table": "terminal", "markdown": "markdown", "html": "page", "json": "findings_file"}
FORMATS = tuple(_RENDERERS)


def render(report: Report, format: str, redact: bool = False) -> str:
    """Returns the report as text that ends in a newline and can always be encoded as UTF-8."""
    if format not in _RENDERERS:
        raise Refusal(f"there is no report format {format!r}; choose from {', '.join(FORMATS)}")
    report = presentable(report, redact)
    text: str = import_module(f".{_RENDERERS[format]}", __name__).render(report)
    return text


def presentable(report: Report, redact: bool = False) -> Report:
    """Returns a copy without secrets and, with `redact`, without the values of records."""
    report = masker.mask_fields(report)
    if redact:
        from .redaction import redacted

        return redacted(report)
    return report
