"""The examples of the extension guide: each test there fails until its file is added and listed."""

import re
import sys
from types import ModuleType

import pytest
from support.commands import ROOT
from support.plans import lift

from bigdebug.analyzer.detectors import kind_for
from bigdebug.analyzer.logical.operators import OPERATORS
from bigdebug.rewriter.relational import targets

GUIDE = (ROOT / "docs" / "details" / "extending.md").read_text()


def example(heading):
    """Returns the source of the section's new file, and of its test."""
    section = GUIDE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```python\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)


def added(source, monkeypatch):
    """Imports the file as if it were at the path in its first line."""
    path = source.partition("\n")[0].removeprefix("# ")
    module = ModuleType("bigdebug." + path.removesuffix(".py").replace("/", "."))
    module.__package__ = module.__name__.rpartition(".")[0]
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(source, vars(module))
    return module


def run(test):
    exec(test, names := {})
    [function] = (each for name, each in names.items() if name.startswith("test_"))
    function()


def test_a_detector(monkeypatch):
    source, test = example("A detector")
    module = added(source, monkeypatch)
    run(test)
    assert isinstance(lift('sales.where("id > 1")').plan, kind_for(module.detect))


def test_a_kind_of_edit(monkeypatch):
    source, test = example("A kind of edit")
    with pytest.raises(AssertionError):
        run(test)
    monkeypatch.setattr(targets, "RULES", (*targets.RULES, added(source, monkeypatch).null_test))
    run(test)


def test_an_operator(monkeypatch):
    source, test = example("An operator")
    with pytest.raises(AssertionError):
        run(test)
    module = added(source, monkeypatch)
    for method in module.METHODS:
        monkeypatch.setitem(OPERATORS, method, module.lift)
    run(test)
