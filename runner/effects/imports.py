"""Lets a job import the modules that it has written, which are in scratch."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from .guard import current, unguarded
from .overlay import original


class ScratchFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (guard := current()):
            return None
        with unguarded():
            if guard.overlay.is_empty:
                return None
            entries = [original(os.path.abspath(each)) for each in path or sys.path]
            mirrors = (root + entry for entry in entries for root in guard.overlay.roots)
            places = list(filter(os.path.exists, mirrors))
            for place in places:  # whose listing may be out of date
                sys.path_importer_cache.pop(place, None)
            spec = PathFinder.find_spec(name, places, target)
            # A folder with no `__init__.py` may only mirror a real package that was written in.
            is_namespace = spec and not spec.loader
            return None if is_namespace and PathFinder.find_spec(name, path, target) else spec
