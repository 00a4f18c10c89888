"""Finds the line of a configuration file that a constant of the plan came from.

The value is not followed through the script, so it has to be told by its key, or by being the only
one of its kind.
"""

import ast
import functools
import re

from ...analyzer.logical.expressions import Constant
from ...analyzer.sources import Setting, spellings
from ..sites import Site
from ..texts import TextFile
from .locating import Locator

_COMMON = (0, 1, "")  # and so True and False


class Settings:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        files = (each for each in locator.program.modules if isinstance(each, TextFile))
        self._all: list[tuple[Setting, Site]] = [
            (setting, file.site(node, "value", (setting.start, setting.end)))
            for file in files
            for node, setting in file.settings.items()
        ]

    def __bool__(self) -> bool:
        return bool(self._all)

    def of(self, constant: Constant) -> Site | None:
        if not (self._all and constant.location):
            return None
        extent, place = self._locator.extent(constant), self._locator.place(constant.location.call)
        arguments = map(place.module.code, place.arguments) if place else ()
        return self.of_value(constant.value, extent.code if extent else " ".join(arguments))

    def of_value(self, value: object, code: str = "") -> Site | None:
        """`code` gave the value."""
        own, words = spellings(value), re.findall(r"[\w.]+", code) + re.findall(r"\w+", code)
        equal = [each for each in self._all if not own.isdisjoint(spellings(each[0].value))]
        if named := [site for setting, site in equal if setting.key in words]:
            return None if named[1:] else named[0]
        is_written = any(not own.isdisjoint(spellings(each)) for each in (*words, *self._literals))
        return equal[0][1] if len(equal) == 1 and not (is_written or value in _COMMON) else None

    @functools.cached_property
    def _literals(self) -> set[object]:
        """The values that the user's Python assigns to a name, or has as a default."""
        modules = (each for each in self._locator.program.modules if not isinstance(each, TextFile))
        return {
            node.value
            for module in modules
            for node, parent in module.parents.items()
            if isinstance(node, ast.Constant)
            if isinstance(parent, ast.Assign | ast.AnnAssign | ast.arguments | ast.Dict)
        }
