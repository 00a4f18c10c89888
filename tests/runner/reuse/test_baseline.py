"""An earlier run is drawn on only if all but its steps and their inputs is as it was."""

import os
import sys

import numpy as np
import pytest
from support.commands import write
from support.edits import after_edit, result

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.reuse.modules import unexplained_edits
from bigdebug.analyzer.steps import Split
from bigdebug.runner.reuse import versions
from bigdebug.runner.reuse.versions import InputVersions, is_current, version_of

SALES = "sc.textFile('sales.csv').map(lambda line: line.split(','))"
TOTALS = SALES + ".map(lambda sale: (sale[0], gross(int(sale[1])))).reduceByKey(add).collect()"
PLAIN = f"gross = abs\n{TOTALS}"
HIDDEN = {
    "left out of a pickle": {
        "shop.py": """
            class Prices:
                def __init__(self, name, table):
                    self.name, self.table = name, table
                def __getstate__(self):
                    return {"name": self.name}
            PRICES = Prices("retail", {"rate": RATE})
            def gross(amount):
                return amount * PRICES.table["rate"]
        """
    },
    "imported by a worker": {
        "shop/rates.py": "VALUE = RATE",
        "shop/__init__.py": """
            def gross(amount):
                from shop import rates
                return amount * rates.VALUE
        """,
    },
    "imported by a relative name": {
        "shop/rates.py": "VALUE = RATE",
        "shop/__init__.py": """
            def gross(amount):
                from .rates import VALUE
                return amount * VALUE
        """,
    },
    "set in a library": {
        "shop.py": """
            import string
            string.octdigits = "x" * RATE
            def gross(amount):
                return amount * len(string.octdigits)
        """
    },
    "a subclass": {
        "shop.py": """
            class Rule:
                pass
            class Markup(Rule):
                def apply(self, amount):
                    return amount * RATE
            def gross(amount):
                for rule in Rule.__subclasses__():
                    amount = rule().apply(amount)
                return amount
        """
    },
    "read on import": {
        "rate.txt": "RATE",
        "shop.py": """
            import pathlib
            VALUE = int(pathlib.Path("rate.txt").read_text())
            gross = lambda amount: amount * VALUE
        """,
    },
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("string.octdigits", "01234567")
    (tmp_path / "sales.csv").write_text("north,10\nsouth,20\nnorth,5\n")
    return tmp_path


def totals(reused):
    return sorted(reused.outputs.values())


@pytest.mark.parametrize("route", HIDDEN)
def test_a_value_that_a_function_does_not_name_is_noticed(folder, route):
    def set_rate(rate):
        for name, text in HIDDEN[route].items():
            write(folder, name, text.replace("RATE", rate))

    set_rate("2")
    job = f"from shop import gross\n{TOTALS}"
    reused = after_edit(folder, job, job, lambda: set_rate("10"))
    assert totals(reused) == ["('north', 150)", "('south', 200)"]


def test_punctuation_that_a_module_sets_in_a_library_is_noticed(folder, monkeypatch):
    monkeypatch.setattr("string.punctuation", "")
    (folder / "posts.txt").write_text("spark, #spark\n@spark spark!\n")
    source = "import string\nstring.punctuation = %r\n"
    source += "def clean(word):\n    return word.strip(string.punctuation)"
    write(folder, "words.py", source % ",.!?#@")
    job = """
        from words import clean
        words = sc.textFile("posts.txt").flatMap(lambda line: line.split())
        words.map(lambda word: (clean(word), 1)).reduceByKey(add).collect()
    """
    reused = after_edit(folder, job, job, lambda: write(folder, "words.py", source % ",.!?"))
    assert totals(reused) == ["('#spark', 1)", "('@spark', 1)", "('spark', 2)"]


def test_a_memory_map_is_read_again(folder):
    np.save(folder / "rates.npy", [2])
    rate = "int(np.lib.format.open_memmap('rates.npy', mode='r')[0])"
    job = f"import numpy as np\ngross = lambda amount: amount * {rate}\n{TOTALS}"
    reused = after_edit(folder, job, job, lambda: np.save(folder / "rates.npy", [10, 12]))
    assert totals(reused) == ["('north', 150)", "('south', 200)"]


def replace_keeping_times(file, text):
    status = file.stat()
    file.write_text(text)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("source", ["textFile", "wholeTextFiles"])
def test_an_input_of_the_same_size_and_time_is_read_again(folder, source):
    lines = ".values().flatMap(str.split)" * (source == "wholeTextFiles")
    job = PLAIN.replace("textFile('sales.csv')", f"{source}('sales.csv'){lines}")
    text = "north,70\nsouth,90\nnorth,5\n"
    reused = after_edit(folder, job, job, lambda: replace_keeping_times(folder / "sales.csv", text))
    assert totals(reused) == ["('north', 75)", "('south', 90)"]


def test_an_input_that_the_script_rewrites_between_actions_is_read_again(folder):
    job = f"""
        import pathlib
        sales = {SALES}
        sales.collect()
        %s
        sales.collect()
    """
    rewrite = "pathlib.Path('sales.csv').write_text('north,70\\nsouth,90\\nnorth,5\\n')"
    result(folder, job % "")
    with pytest.raises(Refusal, match="has changed since"):  # as its lineage is traced
        result(folder, job % f"{rewrite}; print(sales.collect(), file=open('seen', 'w'))")
    assert "'70'" in (folder / "seen").read_text()


@pytest.mark.parametrize(("etag", "is_known"), [("abc", True), ("", False)])
def test_a_remote_object_is_known_by_its_etag_alone(etag, is_known):
    digests = {}, {}
    for run in digests:
        InputVersions(run, []).add(0, [Split("s3://bucket/sales", "sales", 0, 9, 9, 1.0, etag)])
    assert (digests[0] == digests[1]) == is_known


def test_a_variable_of_the_environment_counts_unless_a_shell_varies_it(folder, monkeypatch):
    assert after_edit(folder, PLAIN, PLAIN, lambda: monkeypatch.setenv("OLDPWD", "/")).kinds
    monkeypatch.setenv("SHOP_REGION", "north")
    reused = result(folder, PLAIN)
    assert not reused.kinds
    assert "the environment variable SHOP_REGION has changed" in reused.record.notes[-1]


def test_a_time_zone_that_the_script_sets_counts(folder):
    job = f"import os\nos.environ['TZ'] = '%s'\n{PLAIN}"
    assert not after_edit(folder, job % "UTC", job % "Asia/Tokyo").kinds


def test_a_file_that_the_driver_read_counts_and_one_that_it_wrote_does_not(folder):
    (side := folder / "side").write_text("old")
    job = f"""
        import pathlib, time
        pathlib.Path("side").read_text()
        pathlib.Path("log").write_text(str(time.time()))
        pathlib.Path("log").read_text()
        {PLAIN.replace(chr(10), "; ")}
    """
    assert after_edit(folder, job, job, lambda: side.write_text("old")).kinds == {"same"}
    side.write_text("new")
    assert "side has changed" in result(folder, job).record.notes[-1]


def test_an_installed_package_counts(folder, monkeypatch):
    module = write(folder, "lib/site-packages/tariffs.py", "RATE = 2")
    monkeypatch.syspath_prepend(module.parent)
    monkeypatch.setitem(sys.modules, "tariffs", None)
    del sys.modules["tariffs"]
    job = f"import tariffs\n{PLAIN}"
    assert after_edit(folder, job, job).kinds == {"same"}
    module.write_text("RATE = 3")
    assert "tariffs.py has changed" in result(folder, job).record.notes[-1]
    (module.parent / "other-1.0.dist-info").mkdir()
    assert "installed packages has changed" in result(folder, job).record.notes[-1]


def test_an_edited_helper_spares_the_stages_that_do_not_call_it(folder):
    source = "def gross(amount):\n    return amount * 2\ndef shown(total):\n    return total + %s"
    write(folder, "shop.py", source % 1)
    job = "from shop import gross, shown\n" + TOTALS.replace(
        ".collect", ".mapValues(shown).collect"
    )
    reused = after_edit(folder, job, job, lambda: write(folder, "shop.py", source % 100))
    assert (reused.kinds, totals(reused)) == ({"same"}, ["('north', 130)", "('south', 140)"])


@pytest.mark.parametrize(
    ("rest", "is_explained"),
    [
        ("", True),
        ("def g(): return f()", True),
        ("if __name__ == '__main__': f()", True),
        ("RATE = f()", False),
        ("def g(): return f()\nRATE = g()", False),
        ("class A:\n  def m(self): return f()", False),
        ("def g(rate=f()): pass", False),
        ("RATE = globals()['f']()", False),
        ("from shop import f as g\nRATE = g()", False),
    ],
)
def test_only_a_function_that_nothing_but_a_step_reaches_may_be_edited(rest, is_explained):
    old, new = (
        {"shop": f"def f(): return {rate}", "other": f"from shop import f\n{rest}"}
        for rate in (1, 2)
    )
    assert unexplained_edits(old, new) == ([] if is_explained else ["shop"])


def test_a_write_within_one_tick_of_the_clock_is_found_by_a_hash(tmp_path, monkeypatch):
    (file := tmp_path / "file").write_text("old")
    racy, status = version_of(str(file), hashed=0), file.stat()
    file.write_text("new")
    with monkeypatch.context() as patch:
        patch.setattr(versions, "TICK", -1)
        patch.setattr(versions.os, "stat", lambda path: status)
        assert not is_current(str(file), racy, hashed=0)


def test_a_settled_file_is_known_by_its_status_alone(tmp_path, monkeypatch):
    (file := tmp_path / "file").write_text("old")
    racy = version_of(str(file), hashed=0)
    monkeypatch.setattr(versions, "TICK", -1)
    settled = version_of(str(file), [racy], hashed=0)
    monkeypatch.setattr(versions, "digest_of", None)
    assert settled.digest == racy.digest and is_current(str(file), settled, hashed=0)
    write(tmp_path, "other", "new").replace(file)
    assert not is_current(str(file), settled, hashed=0)
