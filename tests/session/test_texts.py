"""Code is shown only with the text that it was compiled from."""

import functools
import os
import runpy
import sys
from types import SimpleNamespace

from support.commands import write

from bigdebug.runner.session.texts import text_of, texts_behind


def test_a_file_that_has_changed_since_its_import_gives_no_text(tmp_path):
    file = write(
        tmp_path, "rates.py", "def up(x):\n    return x + 1\ndef down(x):\n    return x - 1\n"
    )
    module = runpy.run_path(str(file))
    assert "x + 1" in text_of(module["up"].__code__).text
    file.write_text(file.read_text().replace("x - 1", "x * 1"))
    os.utime(file, (1, 1))
    assert text_of(module["down"].__code__) is None


def test_the_files_behind_a_function_are_the_users_that_it_calls(tmp_path, monkeypatch):
    write(tmp_path, "taxes.py", "def taxed(x):\n    return x * 1.25\n")
    write(tmp_path, "unused.py", "def idle():\n    pass\n")
    main = "import json, taxes, unused\ndef price(x):\n    return json.dumps(taxes.taxed(x))\n"
    monkeypatch.syspath_prepend(tmp_path)
    price = runpy.run_path(str(write(tmp_path, "main.py", main)))["price"]
    found = texts_behind([functools.partial(price), 3])
    assert {os.path.basename(each.file) for each in found} == {"main.py", "taxes.py"}
    del sys.modules["taxes"], sys.modules["unused"]


def test_a_statement_at_pythons_own_prompt_is_found_in_its_history(monkeypatch):
    history = ["a = 1", "b = (a +", "  2)", "a"]
    readline = SimpleNamespace(
        get_current_history_length=history.__len__, get_history_item=lambda at: history[at - 1]
    )
    monkeypatch.setitem(sys.modules, "readline", readline)
    text = text_of(compile("b = (a +\n  2)\n", "<stdin>", "single"))
    assert (text.cell, text.text) == ("statement 2", "b = (a +\n  2)\n")
    assert text_of(compile("c = 3\n", "<stdin>", "single")) is None
