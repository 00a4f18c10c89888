import errno
import os

import pytest

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.driver import JobCrashed
from bigdebug.runner.surface.shipped import parts


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_crash_leaves_nothing(sc, tmp_path):
    with pytest.raises(JobCrashed):
        sc.range(4).map(lambda x: 1 / (3 - x)).saveAsTextFile(str(tmp_path / "out"))
    assert not os.listdir(tmp_path)


def test_an_interrupt_leaves_nothing(sc, driver, tmp_path, monkeypatch):
    consume = driver.consume

    def interrupted(*arguments):
        consume(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(driver, "consume", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sc.range(4).saveAsTextFile(str(tmp_path / "out"))
    assert not os.listdir(tmp_path)


def test_a_killed_attempt_is_not_committed(sc, tmp_path):
    marker = str(tmp_path / "died")

    def die_once(x):
        if x == 3 and not os.path.exists(marker):
            os.mkdir(marker)
            os._exit(1)
        return x

    sc.range(4).map(die_once).saveAsTextFile(f"file://{tmp_path}/out")
    assert sorted(os.listdir(tmp_path)) == ["died", "out"]
    expected = {"part-00000": "0\n1\n", "part-00001": "2\n3\n", "_SUCCESS": ""}
    assert contents(tmp_path / "out") == expected


def test_a_full_disk_is_refused_and_blames_no_record(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("fsspec.implementations.local.LocalFileOpener.write", full)
    with pytest.raises(Refusal, match="No space left"):
        parts.attempt(str(tmp_path), "", parts.write_lines, 0, iter("a"))


def test_an_existing_folder_is_left_alone(sc, tmp_path):
    (tmp_path / "mine").write_text("kept")
    with pytest.raises(Refusal, match="already exists"):
        sc.range(1).saveAsTextFile(str(tmp_path))
    assert contents(tmp_path) == {"mine": "kept"}


@pytest.mark.parametrize(("codec", "suffix"), [("GzipCodec", ".gz"), ("BZip2Codec", ".bz2")])
def test_compressed_parts_read_back(sc, tmp_path, codec, suffix):
    out = str(tmp_path / "out [1]")
    sc.parallelize(["é", 2], 3).saveAsTextFile(out, f"org.apache.hadoop.io.compress.{codec}")
    assert sc.textFile(f"{tmp_path}/out*/*{suffix}").collect() == ["é", "2"]
