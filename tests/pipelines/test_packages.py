"""Jobs that are modules, installed commands or archives."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support.commands import assert_refused, bigdebug, execute, write

from bigdebug.runner.engines.spark.needs import first_need
from bigdebug.runner.script import Script

pytestmark = pytest.mark.slow

CLEAN = """
def hours(start, end):
    if end < start:
        return end - start - 24
    return end - start

def durations(pairs):
    return pairs.map(lambda pair: (pair[0], hours(*pair[1:])))
"""
DAILY = """
import sys
from pyspark import SparkContext
from ..clean import durations

def main():
    trips = [(n, 8, 9 + n % 5) for n in range(20)] + [(n, 23, n % 4) for n in range(20, 24)]
    spans = durations(SparkContext().parallelize(trips))
    print(__name__, __package__, sys.argv[1:], len(spans.collect()))

if __name__ == "__main__":
    main()
"""
TEST = ["--test", "0 <= value <= 6"]


def package(folder):
    for name, text in {"__init__": "", "jobs/__init__": "", "clean": CLEAN}.items():
        write(folder, f"shop/{name}.py", text)
    write(folder, "shop/jobs/daily.py", DAILY)


def finding(folder, *words, **how):
    result = bigdebug("debug", *TEST, "--json", "-", *words, cwd=folder, **how)
    assert result.returncode == 1, result.stderr
    return json.loads(result.stdout)["findings"][0]


def test_a_module_runs_as_under_python(tmp_path):
    package(tmp_path)
    words = ["-m", "shop.jobs.daily", "--day", "3"]
    result = bigdebug("run", *words, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "__main__ shop.jobs ['--day', '3'] 24\n")
    assert "-m shop.jobs.daily --day 3" in bigdebug("runs", cwd=tmp_path).stdout
    for name in "spans", "durations":
        assert "24 records" in bigdebug("trace", "--at", name, cwd=tmp_path).stdout


def test_a_repair_of_a_module_applies_from_the_working_directory_and_has_a_test(tmp_path):
    package(tmp_path)
    found = finding(tmp_path, "--reproducer", "repro", "-m", "shop.jobs.daily")
    assert (found["operations"][0]["file"], found["operations"][0]["line"]) == ("shop/clean.py", 3)
    [repair] = found["repairs"]
    assert repair["verified"]
    test = [sys.executable, "-m", "pytest", "-p", "no:bigdebug", "repro"]
    assert execute(*test, cwd=tmp_path).returncode == 1
    subprocess.run(["patch", "-p1"], input=repair["diff"].encode(), cwd=tmp_path, check=True)
    assert execute(*test, cwd=tmp_path).returncode == 0


def test_a_console_script_of_an_installed_package_is_debugged_and_its_copy_is_left(tmp_path):
    package(installed := tmp_path / "lib" / "site-packages")
    text = f"#!{sys.executable}\nfrom shop.jobs.daily import main\nmain()\n"
    write(tmp_path, "bin/shop-daily", text).chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "PYTHONPATH": str(installed)}
    result = bigdebug("debug", *TEST, "--apply", "shop-daily", cwd=tmp_path, env=env, fresh=True)
    assert "lib/site-packages/shop/clean.py:3" in result.stdout and "verified" in result.stdout
    assert_refused(result, "an installed or packed copy")
    assert (installed / "shop/clean.py").read_text() == CLEAN.lstrip()


def test_a_module_in_an_archive_is_ranked_and_repaired(tmp_path):
    with zipfile.ZipFile(tmp_path / "deps.zip", "w") as archive:
        archive.writestr("shop/__init__.py", "")
        archive.writestr("shop/clean.py", CLEAN.lstrip())
    write(tmp_path, "job.py", DAILY.replace("..clean", "shop.clean"))
    found = finding(tmp_path, "--py-files", "deps.zip", "job.py")
    assert found["operations"][0]["file"] == "deps.zip/shop/clean.py"
    assert found["repairs"][0]["verified"]


@pytest.mark.parametrize(
    "words, phrase",
    [
        (["-m", "shop.jobs.dialy"], "There is no module shop.jobs.dialy"),
        (["-m", "shop/jobs/daily.py"], "Give its dotted name"),
        (["-m", "shop.jobs"], "no __main__.py"),
        (["--py-files", "gone.zip", "-m", "shop.jobs.daily"], "gone.zip, which does not exist"),
    ],
)
def test_what_names_no_job_is_refused(tmp_path, words, phrase):
    package(tmp_path)
    assert_refused(bigdebug("run", *words, cwd=tmp_path), phrase)


@pytest.mark.parametrize(
    "entry",
    [
        "from . import tables",
        "def later():\n    import shop.tables",
        "import importlib, sys\nimportlib.import_module(f'shop.{sys.argv[1]}')",
        "from importlib import import_module\nimport_module(input())",
    ],
)
def test_the_need_for_spark_is_seen_anywhere_in_the_package(in_tmp_path, monkeypatch, entry):
    write(in_tmp_path, "src/shop/__init__.py", "")
    write(in_tmp_path, "src/shop/__main__.py", entry)
    write(in_tmp_path, "src/shop/tables.py", "def load(spark):\n    return spark.read.csv('a')")
    monkeypatch.syspath_prepend(in_tmp_path / "src")  # as an editable install does
    need = first_need(Script("shop", [], is_module=True).reachable)
    assert (os.path.relpath(need.file), need.line) == ("src/shop/tables.py", 2)


def test_a_job_with_nothing_to_do_ends_well_and_is_not_stored(tmp_path):
    write(tmp_path, "job.py", "from pyspark import SparkContext\nSparkContext()\nprint('no news')")
    result = bigdebug("run", "job.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "no news\n")
    assert not list(tmp_path.glob(".bigdebug/runs/2*"))
    assert_refused(bigdebug("debug", "job.py", cwd=tmp_path), "no Spark action")
