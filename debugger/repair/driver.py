"""Tells the driver's code from the code of tasks. An edit of it costs a run of the script."""

import dataclasses
from collections.abc import Iterable, Iterator

from ...rewriter.edits.edit import Edit
from ...rewriter.sites import Site
from ..dataflow.rdd.flow import RddDataflow
from .goal import Goal

_OF_ARGUMENTS = ("constant", "sibling", "variable", "index", "boolean")  # an RDD is no number


class Driver:
    def __init__(self, goal: Goal) -> None:
        self._calls: set[Site] = set()  # of Spark's methods
        self._action: Site | None = None  # the judged one, if no later code can feed it
        if isinstance(dataflow := goal.dataflow, RddDataflow):
            record, locate = dataflow.run.record, goal.inquiry.program.site_of_call
            calls = [each.call for each in record.steps] + [each.call for each in record.actions]
            places = {(each.file, each.line, each.column): each for each in calls}
            self._calls = set(filter(None, map(locate, places.values())))
            judged = [each.call for each in record.actions if each.stage == dataflow.stage]
            if judged and not goal.feeds_on_driver:
                self._action = locate(judged[-1])
        self._functions = {(each.file, each.function) for each in self._calls}

    def runs(self, site: Site) -> bool:
        if site.kind == "constant" or site.function == "<lambda>":
            return False
        return not site.function or (site.file, site.function) in self._functions

    def matters(self, site: Site) -> bool:
        """What is done with the result of the judged action cannot change it."""
        action = self._action
        if not action or (site.file, site.function) != (action.file, action.function):
            return True
        end, last = (site.end_line, site.end_column), (action.end_line, action.end_column)
        return end < last or site == action

    def fitting(self, site: Site, edits: Iterable[Edit]) -> Iterator[Edit]:
        for edit in edits:
            if edit.site not in self._calls or edit.kind in _OF_ARGUMENTS:
                is_driver = edit.swappable and self.runs(site) and self.runs(edit.site)
                yield dataclasses.replace(edit, swappable=False) if is_driver else edit
