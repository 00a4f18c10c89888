"""Under a guard, Python's file functions give what they give on a real copy, and change nothing."""

import contextlib
import glob
import os
import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest
from support.folders import contents

from bigdebug.runner.effects.guard import Policy
from bigdebug.runner.effects.guarding import guarded
from bigdebug.runner.process import temporary

PATHS = [
    "a",
    "b",
    "d",
    "d/a",
    "d/e",
    "d/e/a",
    "n",
    "n/a",
    "link",
    "way",
    "way/a",
    "d/../b",
    "./n/e",
]


def write(path, mode):
    with open(path, mode) as file:
        file.write(mode)
        return file.name


def by_descriptor(path):
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o640)
    os.write(descriptor, b"new")
    os.close(descriptor)


def through_a_temporary_file(folder):
    with tempfile.NamedTemporaryFile("w", dir=folder) as file:
        print("draft", file=file, flush=True)
        return Path(file.name).read_text()


def through_a_link_elsewhere(path):
    with tempfile.TemporaryDirectory(dir=temporary.folder()) as folder:
        os.symlink(os.path.abspath(path), f"{folder}/link")
        write(f"{folder}/link", "a")


def inside(path):
    with contextlib.chdir(path):
        Path("here").write_text(os.path.basename(os.getcwd()))
        return sorted(os.listdir())


OPERATIONS = [
    lambda p, _: through_a_temporary_file(p),
    lambda p, _: through_a_link_elsewhere(p),
    *(lambda p, _, mode=mode: write(p, mode) for mode in ("w", "a", "x", "r+")),
    lambda p, _: by_descriptor(p),
    lambda p, _: inside(p),
    lambda p, _: Path(p).read_text(),
    lambda p, _: Path(p).touch(),
    lambda p, _: (os.path.exists(p), os.path.isdir(p), os.path.islink(p)),
    lambda p, _: sorted(os.listdir(p)),
    lambda p, _: sorted((each.name, each.is_dir(), each.is_symlink()) for each in os.scandir(p)),
    lambda p, _: sorted(glob.glob(f"{p}/**", recursive=True)),
    lambda p, _: sorted(map(str, Path(p).rglob("*"))),
    lambda p, _: os.mkdir(p),
    lambda p, _: os.makedirs(p, exist_ok=True),
    lambda p, _: os.remove(p),
    lambda p, _: os.rmdir(p),
    lambda p, _: shutil.rmtree(p),
    lambda p, _: os.truncate(p, 2),
    lambda p, _: os.path.isfile(p) and os.chmod(p, 0o600),
    lambda p, q: os.rename(p, q),
    lambda p, q: "way" not in q and shutil.move(p, q),  # which could copy a folder into itself
    lambda p, q: shutil.copy2(p, q),
    lambda p, q: os.symlink(f"absent-{os.path.basename(q)}", p),
]


def fill(folder):
    (folder / "d/e").mkdir(parents=True)
    for name in "a", "b", "d/a", "d/e/a":
        (folder / name).write_text(f"the file {name}")
    (folder / "link").symlink_to("a")
    (folder / "way").symlink_to("d/e")
    return folder


def play(folder, seed):
    random, results = Random(seed), []
    with contextlib.chdir(folder):
        for _ in range(30):
            number, paths = random.randrange(len(OPERATIONS)), random.choices(PATHS, k=2)
            try:
                results.append((number, paths, OPERATIONS[number](*paths)))
            except OSError as error:
                results.append((number, paths, "fails", isinstance(error, FileNotFoundError)))
        return [*results, contents(".", times=False)]


@pytest.mark.parametrize("seed", range(60))
def test_any_sequence_of_operations(tmp_path, seed):
    real, copy = fill(tmp_path / "real/job"), fill(tmp_path / "copy/job")
    before = contents(real)
    with guarded(Policy(temporary.folder())):
        results = play(real, seed)
    assert contents(real) == before
    assert results == play(copy, seed)
