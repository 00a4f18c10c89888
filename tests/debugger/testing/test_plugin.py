"""The fixture, in pytest processes of its own."""

import os
import sys
import xml.etree.ElementTree as ElementTree

import pytest
from support.commands import python, write

PLUGIN = "bigdebug.debugger.testing.plugin"
TRIPS = """
    from operator import add

    import pyspark
    from pyspark import RDD, StorageLevel
    from pyspark.sql import Row


    def duration(start, end):
        hours = end - start
        if hours < 0:
            return hours - 24
        return hours


    def parse(line):
        who, start, end = line.split(",")
        return who, duration(int(start), int(end))


    def totals(lines):
        assert isinstance(lines, RDD)
        return lines.map(parse).persist(StorageLevel.MEMORY_ONLY).reduceByKey(add)


    def rows(names):
        return pyspark.SparkContext.getOrCreate().parallelize(names).map(lambda n: Row(name=n))
"""
FAILING = """
    import bigdebug
    import pytest
    from trips import totals

    LINES = ["a,1,3", "b,2,5", "a,23,1", "c,4,9", "b,7,8"]


    def test_comparison(sc):
        result = totals(sc.parallelize(LINES)).collectAsMap()
        assert sc.parallelize(LINES).count() == 5
        assert result == {"a": 4, "b": 4, "c": 5}

    def test_check(sc):
        bigdebug.assert_all(totals(sc.parallelize(LINES)), lambda total: total[1] >= 0)

    def test_crash(sc):
        with pytest.raises(Exception, match="division"):
            sc.parallelize([0]).map(lambda x: 1 / x).collect()
        totals(sc.parallelize([*LINES, "d,noon,1"])).collect()

    def test_order(sc):
        assert sc.parallelize([1, 2]).collect() == [2, 1]

    def test_types(sc):
        assert ["1", "2"] == sc.parallelize([1, 2]).collect()

    def test_part_of_a_result(sc):
        assert len(sc.parallelize([1, 2]).collect()) == 3

    def test_negation(sc):
        assert not (sc.parallelize([1, 2]).collect() == [1, 2])

    def test_not_about_a_job(sc):
        sc.parallelize([1]).collect()
        raise KeyError("mine")

    def test_past_the_limit(sc):
        assert sc.parallelize([1]).collect() == [2]
"""
WITHOUT_PYSPARK = """
    import sys
    from importlib.machinery import PathFinder

    class Hiding(PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            return None if name == "pyspark" else super().find_spec(name, path, target)

    sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""

pytestmark = pytest.mark.slow


def outcomes(folder, *options, packages=None):
    """What each test's report says: "passed", "skipped", or the text of its failure."""
    write(folder, "pytest.ini", "[pytest]\n")
    write(folder, "src/trips.py", TRIPS)
    path = [str(each) for each in (folder / "src", packages) if each]
    result = python(
        *("-m", "pytest", *options, "-p", PLUGIN, "--junitxml=out.xml", "--basetemp=scratch"),
        cwd=folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": os.pathsep.join(path)},
    )
    assert result.returncode in (0, 1), result.stdout + result.stderr
    return {
        case.get("name"): next((e.tag if e.tag == "skipped" else e.text for e in case), "passed")
        for case in ElementTree.parse(folder / "out.xml").iter("testcase")
    }


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder, "tests/test_trips.py", FAILING)
    return outcomes(folder, "--bigdebug-diagnoses=7")


def diagnosis(failure):
    return failure.partition("- bigdebug -")[2]


def test_a_comparison_names_the_output_its_inputs_and_the_operation(failures):
    said = diagnosis(failures["test_comparison"])
    assert "('a', -44) should be ('a', 4)" in said and "1 of 3 outputs" in said
    assert "'a,23,1'" in said and "'b,2,5'" not in said
    assert "code    src/trips.py:11, in duration" in said
    assert "+ return hours + 24" in said and "unverified" in said
    assert "The fault is in the data" not in said
    assert "more value" in said and "shows more" not in said  # as no report is stored


def test_an_explicit_check_narrows_the_inputs(failures):
    assert "('a', -44) fails <lambda> (1 of 3 records)" in failures["test_check"]
    said = diagnosis(failures["test_check"])
    assert "parallelize:3  culprit  'a,23,1'" in said
    assert "'a,1,3'" not in said.partition("  code ")[0]
    assert "code    src/trips.py:11, in duration" in said


def test_a_crash_names_the_record_and_not_one_that_the_test_expected(failures):
    said = diagnosis(failures["test_crash"])
    assert "parallelize:6  culprit  'd,noon,1'" in said and "src/trips.py:17, in parse" in said
    assert "ZeroDivisionError" not in said
    assert "surface/job.py" not in failures["test_crash"]


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("test_order", "in another order"),
        ("test_types", "but for their types"),
        ("test_part_of_a_result", "does not say which outputs are wrong"),
        ("test_negation", "does not say which outputs are wrong"),
    ],
)
def test_no_record_is_blamed_without_grounds(failures, test, words):
    assert words in diagnosis(failures[test]) and "culprit" not in failures[test]


@pytest.mark.parametrize("test", ["test_not_about_a_job", "test_past_the_limit"])
def test_some_failures_are_left_as_they_are(failures, test):
    assert "Error" in failures[test] and not diagnosis(failures[test])


@pytest.mark.parametrize("pyspark", ["installed", "absent"])
def test_jobs_run_whether_or_not_pyspark_is_installed(tmp_path, pyspark):
    write(tmp_path, "conftest.py", WITHOUT_PYSPARK if pyspark == "absent" else "")
    write(
        tmp_path,
        "tests/test_real.py",
        "import pytest\npytest.importorskip('pyspark')\ndef test_real(): pass",
    )
    tests = f"""
        import dataclasses, os, sys
        import pytest, trips
        from pyspark.sql import Row

        @dataclasses.dataclass
        class Point:
            x: int

        def point(x):
            return Point(x)

        def test_own_functions_and_classes(sc):
            assert sc.parallelize([1, 2]).map(point).collect() == [Point(1), Point(2)]

        @pytest.mark.parametrize("row", [Row(name="a")], ids=["row"])
        def test_names_imported_earlier(sc, row):
            assert trips.rows(["a"]).collect() == [row]
            assert sc.parallelize([row]).map(lambda row: row.name).collect() == ["a"]
            assert trips.totals(sc.parallelize(["a,1,3"])).collect() == [("a", 2)]

        def test_all_is_put_back():
            is_real = trips.RDD.__module__.startswith("pyspark.")
            assert is_real == ("pyspark" in sys.modules) == {pyspark == "installed"}
    """
    write(tmp_path, "tests/test_jobs.py", tests)

    found = outcomes(tmp_path, "--import-mode=importlib")

    real = {"test_real": "passed"} if pyspark == "installed" else {"tests.test_real": "skipped"}
    names = ["own_functions_and_classes", "names_imported_earlier[row]", "all_is_put_back"]
    assert found == {f"test_{name}": "passed" for name in names} | real
    assert not list(tmp_path.glob("scratch/bigdebug*/runs/2*"))


@pytest.mark.parametrize("home", ["conftest", "their_plugin"])
def test_a_project_keeps_its_own_sc_and_loads_nothing_more(tmp_path, home):
    write(tmp_path, f"{home}.py", "import pytest\n@pytest.fixture\ndef sc(): return 'theirs'")
    tests = """
        import sys

        def test_own(sc, request):
            assert sc == "theirs"
            assert len([name for name in sys.modules if name.startswith("bigdebug")]) == 4
    """
    write(tmp_path, "test_own.py", tests)
    options = ["-p", home] if home == "their_plugin" else []
    assert outcomes(tmp_path, *options) == {"test_own": "passed"}


def installed(folder, *requirements):
    install = "-m", "uv", "pip", "install", "--python", sys.executable, "--target", folder
    result = python(*install, *requirements, cwd=folder.parent)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="these releases of pytest need 3.11")
class TestOldPytest:
    def test_the_fixture_works_on_the_oldest_that_rewrites_assertions(self, tmp_path):
        old = installed(tmp_path / ".old", "pytest==6.2.5", "pluggy==0.12.0")
        write(tmp_path, "conftest.py", WITHOUT_PYSPARK)
        write(tmp_path, "tests/test_trips.py", FAILING)
        chosen = ("-k", "comparison", "--import-mode=importlib")
        said = diagnosis(outcomes(tmp_path, *chosen, packages=old)["test_comparison"])
        assert "('a', -44) should be ('a', 4)" in said and "+ return hours + 24" in said

    def test_still_older_runs_are_left_alone(self, tmp_path):
        old = installed(tmp_path / ".old", "pytest==4.6.11", "pluggy==0.12.0")
        write(tmp_path, "test_own.py", "def test_good(): pass\ndef test_bad(): raise KeyError")
        found = outcomes(tmp_path, "--assert=plain", packages=old)
        assert found["test_good"] == "passed" and "KeyError" in found["test_bad"]


def test_a_stubbed_pyspark_is_left_alone(tmp_path):
    names = ["pyspark", "pyspark.sql", "pyspark.sql.functions", "pyspark.sql.dataframe"]
    stubs = f"import sys, types\nsys.modules.update({{e: types.ModuleType(e) for e in {names}}})"
    write(tmp_path, "conftest.py", stubs)
    write(tmp_path, "test_it.py", "def test_it():\n    assert True\n")
    assert "1 passed in" in python("-m", "pytest", cwd=tmp_path).stdout
