"""Tells the driver's code from the code of tasks. An edit of the former costs a run."""

import dataclasses
from collections.abc import Iterable, Iterator

from ...analyzer.steps import Call
from ...rewriter.edits.edit import Edit
from ...rewriter.program import Program
from ...rewriter.sites import Site

_OF_ARGUMENTS = ("constant", "sibling", "variable", "index", "boolean")  # an RDD is no number


class DriverCode:
    def __init__(
        self, program: Program, calls: Iterable[Call] = (), action: Call | None = None
    ) -> None:
        """Takes the Spark calls that no trial makes again, and the dataflow's action."""
        places = {(each.file, each.line, each.column): each for each in calls}
        self._calls = set(filter(None, map(program.site_of_call, places.values())))
        self._functions = {(each.file, each.function) for each in self._calls}
        self._action = program.site_of_call(action) if action else None

    def runs(self, site: Site) -> bool:
        """Returns whether the site is at a module's top level, or in a function with a call."""
        if site.kind == "constant" or site.function == "<lambda>":
            return False
        return not site.function or (site.file, site.function) in self._functions

    def follows_action(self, site: Site) -> bool:
        """Returns whether the site runs only once the action has given its result."""
        action = self._action
        if not action or (site.file, site.function) != (action.file, action.function):
            return False
        end, last = (site.end_line, site.end_column), (action.end_line, action.end_column)
        return end >= last and site != action

    def fitting(self, site: Site, edits: Iterable[Edit]) -> Iterator[Edit]:
        """Drops edits that treat a Spark call as a value, and marks those that need a run."""
        for edit in edits:
            if edit.site not in self._calls or edit.kind in _OF_ARGUMENTS:
                is_driver = edit.swappable and self.runs(site) and self.runs(edit.site)
                yield dataclasses.replace(edit, swappable=False) if is_driver else edit
