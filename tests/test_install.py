"""What users install, in new environments outside the checkout and without pyspark."""

import json
import shutil
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support.commands import ROOT, execute, write

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
NOT_INSTALLED = {"benchmarks", "corpus", "docs", "examples", "tests"}


def succeed(*command, cwd):
    result = execute(*command, cwd=cwd, env={"PYTHONPATH": ""})
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def source_files():
    """Those of the working tree that a commit would hold."""
    listed = succeed("git", "ls-files", "-z", "-c", "-o", "--exclude-standard", cwd=ROOT)
    return [Path(name) for name in listed.split("\0") if (ROOT / name).is_file()]


def required(requirements):
    """The installed distributions that these requirements bring in, with no extra."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            yield distribution
            yield from required(distribution.requires or [])


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for file in source_files():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, folder / file)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        succeed("git", *arguments, cwd=folder)
    return folder


def new_environment(folder):
    """It links to the declared dependencies and nothing else, which saves installing them."""
    succeed(sys.executable, "-m", "venv", "--without-pip", folder, cwd=ROOT)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    tops = {
        file.parts[0]: distribution.locate_file(file.parts[0])
        for distribution in required(SETTINGS["project"]["dependencies"])
        for file in distribution.files
    }
    for name in tops.keys() - {"..", "__pycache__"}:
        (packages / name).symlink_to(tops[name])
    return folder / "bin"


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    """The folder of the environment's commands."""
    folder = tmp_path_factory.mktemp(request.param)
    commands = new_environment(folder / "environment")
    package = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=folder)
        [package] = folder.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", commands / "python"]
    succeed(*pip, "install", "--disable-pip-version-check", package, cwd=folder)
    return commands


def test_every_package_is_listed():
    folders = {file.parent.parts for file in source_files() if file.suffix == ".py"}
    packages = {
        ".".join(("bigdebug", *parts)) for parts in folders if not NOT_INSTALLED & {*parts[:1]}
    }
    assert packages == set(SETTINGS["tool"]["setuptools"]["packages"])


@pytest.mark.slow
def test_the_main_job(installed, tmp_path):
    shutil.copytree(ROOT / "corpus/flights", tmp_path / "corpus/flights")
    assert (
        "No module named"
        in execute(installed / "python", "-c", "import pyspark", cwd=tmp_path).stderr
    )
    options = ["--test", "value >= 0", "--json", "found.json", "--html", "found.html"]
    job = ["corpus/flights/job.py", "corpus/flights/flights.csv"]

    result = execute(installed / "bigdebug", "debug", *options, *job, cwd=tmp_path)

    assert result.returncode == 1, result.stderr
    assert "flights.csv:" in result.stdout and "hours - 24" in result.stdout
    [finding] = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert finding["operations"][0]["code"] == "hours - 24"
    assert "flights.csv" in (tmp_path / "found.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_script_keeps_its_own_modules_that_share_our_folders_names(installed, tmp_path):
    write(tmp_path, "runner.py", "def double(x):\n    return 2 * x\n")
    write(tmp_path, "reports/__init__.py", "def label(x):\n    return f'<{x}>'\n")
    job = """
        import reports, runner
        from pyspark import SparkContext
        print(SparkContext().parallelize([1, 2]).map(runner.double).map(reports.label).collect())
    """
    write(tmp_path, "job.py", job)
    succeed(installed / "bigdebug-instrument", "job.py", "-o", "rewritten.py", cwd=tmp_path)
    for command in (["bigdebug", "run", "job.py"], ["python", "rewritten.py"]):
        assert succeed(installed / command[0], *command[1:], cwd=tmp_path) == "['<2>', '<4>']\n"
