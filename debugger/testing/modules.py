"""The user's modules under pytest, which imported them before there was an embedded context."""

import contextlib
import copyreg
import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import pytest

from ...runner.script import Surroundings
from ...runner.surface.lacking import Placeholder
from ...runner.surface.modules import REFUSED, Served, is_served
from ...runner.surface.shipped.rows import Row, make_row


@contextlib.contextmanager
def fitted(
    around: Surroundings, test_module: ModuleType, real: dict[str, ModuleType]
) -> Iterator[None]:
    """Points the user's imported modules at our pyspark. `real` has the modules that it hides."""
    with contextlib.ExitStack() as stack:
        patches = stack.enter_context(pytest.MonkeyPatch.context())
        if test_module.__name__ not in sys.modules:  # as under pytest 6's --import-mode=importlib
            patches.setitem(sys.modules, test_module.__name__, test_module)
        for name, file in around.modules().items():
            module = sys.modules[name]
            if module is test_module or os.path.basename(file) == "conftest.py":
                stack.enter_context(_by_value(module))
            for variable, value in list(vars(module).items()) if "pyspark" in real else ():
                if (ours := _counterpart(value)) is not None:
                    patches.setattr(module, variable, ours)
        if types := real.get("pyspark.sql.types"):
            patches.setitem(copyreg.dispatch_table, types.Row, _as_our_row)
        yield


def reached(around: Surroundings, files: Iterable[str]) -> list[str]:
    """Returns the user's own files among these, and those that their globals come from."""
    file_of = {name: file for name, file in around.modules().items() if file.endswith(".py")}
    wanted = set(files)
    found = [name for name, file in file_of.items() if file in wanted]
    for name in found:  # which grows
        homes = set(map(_home, list(vars(sys.modules[name]).values())))
        found += sorted(homes.intersection(file_of).difference(found))
    return [file_of[name] for name in found]


@contextlib.contextmanager
def _by_value(module: ModuleType) -> Iterator[None]:
    """Pickles a module by value, since workers cannot import what pytest loads by its path."""
    if module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _home(value: object) -> str:
    """Returns the module that it is, or that defines it or its class."""
    if type(value) in (ModuleType, Served):
        return str(vars(value).get("__name__"))
    is_definition = issubclass(type(value), type | FunctionType)
    return str((value if is_definition else type(value)).__module__)


def _counterpart(value: Any) -> object:
    """Returns our counterpart of a module, class or function of the real pyspark."""
    home = _home(value)
    if not is_served(home) or home.startswith(REFUSED):
        return None
    if type(value) is ModuleType:
        return importlib.import_module(home)
    if not isinstance(value, type | FunctionType) or value.__name__.startswith("_"):
        return None
    ours = getattr(importlib.import_module("pyspark"), value.__name__)
    return None if isinstance(ours, Placeholder | Served) else ours


def _as_our_row(row: Any) -> tuple[Any, ...]:
    """Pickles a real Row as one of ours. A parameter may hold one from before the test."""
    fields = vars(row).get("__fields__")
    return (Row, tuple(row)) if fields is None else (make_row, (fields, tuple(row)))
