"""The answer to a question in an open session, with its code named by cell."""

import contextlib
import dataclasses
import functools
import importlib
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...analyzer.errors import Refusal
from ...analyzer.findings import Report
from ...reports import presentable
from ...reports.terminal import MORE, SO_FAR
from ...runner.session.texts import Text
from ..api.diagnosis import Findings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_MORE = '`render("html")` shows more'
# What the command's options are called here.
_WORDING = {
    "(see --budget)": "(give a greater `budget`)",
    "--wrong only names": "the condition only names",
    "Say what is wrong with its value, or use --expected.": "Say what is wrong with its value.",
    "pass --wrong. --test or --expected can tell edits apart.": "change those rows.",
    "--missing True": 'why_not(frame, "true")',
    "and the repaired script was not run": "and your code was not run again",
    " With --allow-effects, `debug` lets replays of the unedited code do so.": "",
}


class SessionFindings(Findings):
    """`Findings` that also have their inputs at hand."""

    def __init__(self, report: Report, inputs: Callable[[], "DataFrame"]) -> None:
        super().__init__(**vars(report))
        self._make_inputs = inputs

    @functools.cached_property
    def inputs(self) -> "DataFrame":
        """The traced input rows, after the columns `_source`, `_line` and `_role`."""
        return self._make_inputs()

    def render(self, format: str = "table", redact: bool = False) -> str:
        fields = {each.name: getattr(self, each.name) for each in dataclasses.fields(Report)}
        return Findings(**fields).render(format, redact).replace(MORE, _MORE)


@contextlib.contextmanager
def previewing(texts: Collection[Text]) -> Iterator[Callable[[Report], None]]:
    """Yields a function that shows a report under a notebook's cell until the block ends."""
    ipython = sys.modules.get("IPython")
    with contextlib.ExitStack() as stack:

        def preview(report: Report) -> None:
            if hasattr(ipython and ipython.get_ipython(), "kernel"):
                said = SessionFindings(in_users_words(report, texts), _no_inputs).render()
                display = importlib.import_module("IPython.display").display
                shown = display({"text/plain": f"{SO_FAR}\n{said}"}, raw=True, display_id=True)
                stack.callback(shown.update, {"text/plain": ""}, raw=True)

        yield preview


def unanswered() -> SessionFindings:
    """Is for a notebook that asks a question while the command runs it as a script."""
    said = "This question, since bigdebug itself is running the job. Give the command an oracle."
    return SessionFindings(Report(unchecked=[said]), _no_inputs)


def _no_inputs() -> "DataFrame":
    raise Refusal("The question has not been answered, so there are no inputs.")


def in_users_words(report: Report, texts: Iterable[Text]) -> Report:
    """Returns the report without secrets, with cells in place of the names of their files."""
    names = dict(_WORDING)
    for each in (each for each in texts if each.cell):
        spellings = each.file, os.path.relpath(each.file), os.path.basename(each.file)
        names |= dict.fromkeys(spellings, each.cell)
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    report = dataclasses.replace(presentable(report), run="", command=[])
    renamed: Report = _mapped(report, functools.partial(pattern.sub, lambda e: names[e[0]]))
    return renamed


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(_mapped(each, change) for each in value)
    if isinstance(value, dict):
        return {_mapped(key, change): _mapped(each, change) for key, each in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return type(value)(**{name: _mapped(each, change) for name, each in vars(value).items()})
    return value
