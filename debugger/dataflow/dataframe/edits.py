"""The edits of a DataFrame job that are worth a Spark job, by the rules for plans and Python."""

import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ....analyzer.logical.expressions import Alias, Reference
from ....analyzer.logical.lineage import unread_inputs
from ....analyzer.logical.nodes import LogicalPlan
from ....rewriter.edits.edit import Change, Edit
from ....rewriter.relational.clues import Clues
from ....rewriter.relational.rules.constants import other_numbers
from ....rewriter.relational.rules.order import ORDERED
from ....rewriter.relational.targets import Targets
from ....rewriter.sites import Site
from ....runner.dataframe.terms import Term
from .operations import FrameOperations

LIKELY = 3.2  # the size of the least likely of Python's own edits that is worth a Spark job
_OF_PYTHON = {"operator", "comparison", "constant", "index", "order", "drop"}
_NOT_FOR_COLUMNS = re.compile(r"//|\b(in|is|not|if|or)\b|\^")
_TAKE_VALUES = {"lit", "when", "otherwise", "isin", "like", "rlike", "contains", "startswith"}
_TAKE_VALUES |= {"endswith", "split", "regexp_extract", "regexp_replace", "date_format", "to_date"}
_TAKE_VALUES |= {"to_timestamp", "unix_timestamp", "from_unixtime", "date_trunc", "concat_ws"}
_ARRANGING = {"repartition", "repartitionByRange", "coalesce", "hint"}  # which change no row

Rows = Callable[[int], Sequence[Any]]  # some of a frame's, by term


class FrameEdits:
    def __init__(self, operations: FrameOperations) -> None:
        self._operations, self._program = operations, operations.locator.program
        self._targets = Targets(operations.locator, operations.plan, operations.live.expressions)
        self._live = {e.location.call.id for e in operations.live.expressions if e.location}
        self._calls = {
            dataclasses.replace(site, kind="call"): operations.terms[id]
            for id, place in operations.places.items()
            if id not in operations.run.recording.origins and operations.terms[id].kind != "udf"
            for site in place.sites()
        }

    def of_plan(self, site: Site, suggested: Sequence[object], rows: Rows) -> list[Edit] | None:
        """Likeliest first. None if the site is plain Python, and no part of the plan."""
        term = self._calls.get(dataclasses.replace(site, kind="call"))
        if not (term or site in self._targets):
            return None
        found = [*self._as_python(term, suggested)] if term else []
        found += self._targets.edits(site, functools.cache(lambda node: self._clues(node, rows)))
        return sorted(found, key=lambda each: each.size)

    def of_python(self, site: Site, edits: Sequence[Edit]) -> list[Edit]:
        """Those worth trying where Python computes an argument, or a number in a table."""
        module, found = self._program.module(site.file), list(edits)
        if module and site.kind == "value" and re.fullmatch(r"\d+\.?\d*|\.\d+", site.code):
            for size, number in other_numbers((float if "." in site.code else int)(site.code)):
                change = Change(
                    "constant", size, (module.replace(module.extent(site), repr(number)),)
                )
                found.append(change.at(module, site, False))
        doubt = self._operations.symptoms.doubt * (site in self._operations.cells)
        return [dataclasses.replace(e, size=e.size + doubt) for e in found if _is_likely(e)]

    def _as_python(self, term: Term, suggested: Sequence[object]) -> Iterator[Edit]:
        place = self._operations.places[term.id]
        own = place.module.operations.get(place.node)
        if own and (term.kind != "column" or term.id in self._live):
            site = place.site() if term.kind == "column" else place.step()
            for edit in self._program.edits(own, suggested):
                if _is_likely(edit) and _suits(term, edit):
                    yield dataclasses.replace(edit, site=site)

    def _clues(self, node: LogicalPlan, rows: Rows) -> Clues:
        assert node.invocation
        frames = {
            name: each.id for each in node.invocation.frames() for name, _ in each.columns or ()
        }

        def values(name: str) -> list[Any]:
            path = name.split(".")
            own = rows(frames[path[0]]) if path[0] in frames else ()
            return [functools.reduce(_field, path, row) for row in own]

        paths = (
            path for each in node.visible if each.type.name for path in each.type.paths(each.name)
        )
        types = {name: kind for name, kind in paths if all(map(str.isidentifier, name.split(".")))}
        symptoms, (mentions, computed) = self._operations.symptoms, self._names
        unread = unread_inputs(node, self._operations.plan) if node.inputs[1:] else ()
        return Clues(types, mentions, values, computed, symptoms.factor, symptoms.doubt, unread)

    @functools.cached_property
    def _names(self) -> tuple[Counter[str], set[str]]:
        """How often the job writes each name, and those that it makes on the way to its outputs."""
        plan = self._operations.plan
        every = [each for node in plan.walk() for root in node.expressions for each in root.walk()]
        made = [each.name for each in every if isinstance(each, Alias)]
        read = (each.name for each in every if isinstance(each, Reference) and each.location)
        mentions = Counter([*made, *(part for name in read for part in name.split("."))])
        return mentions, set(made) - {each.name for each in plan.schema}


def _field(value: Any, name: str) -> Any:
    """Returns a field of a struct or a map, or that field of each item of an array."""
    if isinstance(value, list):
        return [_field(each, name) for each in value]
    return value.get(name) if isinstance(value, dict) else value and value[name]


def _suits(term: Term, edit: Edit) -> bool:
    """Most strings name a column or an option, and few arguments are interchangeable."""
    if term.kind == "frame" and term.method in _ARRANGING:
        return False
    if edit.kind == "constant" and edit.before[:1] in "'\"":
        return term.method in _TAKE_VALUES or term.method.startswith("__")
    if edit.kind == "order":
        return term.method.startswith("__") or term.method in (*ORDERED, "between")
    return term.kind == "column" or edit.kind != "drop"


def _is_likely(edit: Edit) -> bool:
    is_text = edit.kind == "constant" and edit.before[:1] in "'\"" and len(edit.before) > 42
    is_new = _NOT_FOR_COLUMNS.search(edit.after) and not _NOT_FOR_COLUMNS.search(edit.before)
    return edit.kind in _OF_PYTHON and edit.size <= LIKELY and not (is_text or is_new)
