import dataclasses
import os
import shutil
import time
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.utils import infer_storage_options
from support.commands import write

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.inputs import check_unchanged, list_files, read_split, read_whole, splits

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def names(paths):
    return [file.name for file in list_files(paths)]


def make(*files):
    for name in files:
        write(".", name, f"{name}\n")


@pytest.mark.parametrize(
    "size, wanted, bounds",
    [
        (100, 2, [(0, 50), (50, 100)]),
        (101, 2, [(0, 50), (50, 101)]),
        (11, 3, [(0, 3), (3, 6), (6, 9), (9, 11)]),
        (2, 5, [(0, 1), (1, 2)]),
        (10, 0, [(0, 10)]),
        (0, 2, []),
        (70 << 20, 1, [(0, 32 << 20), (32 << 20, 64 << 20), (64 << 20, 70 << 20)]),
    ],
)
def test_a_file_is_cut_by_size(size, wanted, bounds):
    with open("data", "wb") as file:
        file.truncate(size)
    assert [(split.start, split.end) for split in splits("data", wanted)] == bounds


def test_a_gzip_file_is_one_partition():
    Path("data.GZ").write_bytes(bytes(100))
    assert len(splits("data.GZ", 4)) == 1


def test_a_folder_gives_its_visible_files_unsorted():
    make("in/b", "in/a", "in/c", "in/_SUCCESS", "in/.a.crc", "in/_temporary/x")
    assert names("in") == [f"in/{name}" for name in os.listdir("in") if name in "abc"]


@pytest.mark.parametrize(
    "paths, found",
    [
        ("in/*", ["in/10", "in/2", "in/Z", "in/a", "in/c"]),
        ("in/{c,a}", ["in/a", "in/c"]),
        ("in/[^a]", ["in/2", "in/Z", "in/c"]),
        ("in/c,in/{a,2},in/c", ["in/c", "in/2", "in/a", "in/c"]),
        ("o*", ["other/a%20b"]),
        ("other/a%20b", ["other/a%20b"]),
        (r"x\[1\]", ["x[1]"]),
    ],
)
def test_globs_and_lists(paths, found):
    make("in/10", "in/2", "in/Z", "in/a", "in/c", "in/_x", "other/a%20b", "x[1]")
    assert names(paths) == found


@pytest.mark.parametrize("scheme", ["", "file:", "file://"])
def test_file_urls(scheme, tmp_path):
    make("data")
    assert [file.url for file in list_files(f"{scheme}{tmp_path}/data")] == [f"{tmp_path}/data"]


def test_relative_paths_start_at_the_given_directory(tmp_path):
    make("in/data")
    assert list_files("d*", str(tmp_path / "in"))[0].url == f"{tmp_path}/in/data"


@pytest.mark.parametrize(
    "paths, message",
    [
        ("absent.csv", "absent.csv does not exist"),
        ("in/a,absent", "absent does not exist"),
        ("*.csv", r"\*.csv does not exist or matches no file"),
        ("in/_x", "starts with _"),
        ("in", "holds a folder, in/deep"),
        ("a:b", "colon"),
        ("pipe", "pipe or a device"),
        ("a.snappy", "codec"),
        ("", "empty"),
        (Path("in/a"), r"str\(\)"),
        ("nosuchscheme://a/b", "Cannot open nosuchscheme://a/b"),
    ],
)
def test_what_cannot_be_read_is_refused(paths, message):
    make("in/a", "in/_x", "in/deep/b", "a:b", "a.snappy")
    os.mkfifo("pipe")
    with pytest.raises(Refusal, match=message):
        splits(paths, 2)


def test_a_changed_input_is_reported():
    make("data")
    [split] = splits("data", 1)
    check_unchanged(split)
    os.utime("data", (0, split.modified + 0.01))
    with pytest.raises(Refusal, match="data has changed"):
        check_unchanged(split)
    os.remove("data")
    with pytest.raises(Refusal, match="moved or removed"):
        check_unchanged(split)


@pytest.mark.parametrize("replace", [shutil.copy2, os.replace])
def test_other_content_of_the_same_size_and_time_is_a_change(replace):
    make("data", "else")
    shutil.copystat("data", "else")
    [split] = splits("data", 1)
    time.sleep(0.02)  # a tick of the clock that stamps files
    replace("else", "data")
    with pytest.raises(Refusal, match="data has changed"):
        check_unchanged(split)


def test_a_split_stored_without_a_version_is_known_by_size_and_time():
    make("data")
    split = dataclasses.replace(splits("data", 1)[0], version="")
    check_unchanged(split)
    write(".", "data", "longer than before")
    with pytest.raises(Refusal, match="data has changed"):
        check_unchanged(split)


def test_fsspec_urls(tmp_path):
    folder, memory = f"memory://{tmp_path.name}", fsspec.filesystem("memory")
    memory.pipe({f"{folder}/b": b"4\n", f"{folder}/a": b"1\n2\n3\n", f"{folder}/_SUCCESS": b""})
    for paths in (folder, f"{folder}/*", f"{folder}/a,{folder}/b"):
        parts = splits(paths, 4)
        lines = [[line for _, batch in read_split(part) for line in batch] for part in parts]
        assert lines == [["1", "2"], ["3"], [], ["4"]]
    check_unchanged(parts[0])
    memory.pipe(f"{folder}/a", b"other")
    with pytest.raises(Refusal, match="changed"):
        check_unchanged(parts[0])


class Cluster(MemoryFileSystem):
    """As for HDFS and SFTP, a URL's host says where to connect, and is no part of its path."""

    protocol = "cluster"

    def __init__(self, host=None, **_):
        super().__init__()
        if host != "node":
            raise ConnectionRefusedError(f"no node at {host}")

    @classmethod
    def _strip_protocol(cls, path):
        return infer_storage_options(path)["path"].rstrip("/")

    @staticmethod
    def _get_kwargs_from_urls(path):
        return {"host": infer_storage_options(path).get("host")}


@pytest.fixture
def cluster(tmp_path):
    fsspec.register_implementation("cluster", Cluster, clobber=True)
    folder = f"cluster://user@node:8020/{tmp_path.name}"
    Cluster("node").pipe({f"{folder}/a1": b"1\n", f"{folder}/a2": b"2\n"})
    return folder


@pytest.mark.parametrize("pattern", ["", "/", "/*", "/a?", "/{a1,a2}"])
def test_a_listing_keeps_the_host(cluster, pattern):
    files = list_files(cluster + pattern)
    assert [file.url for file in files] == [f"{cluster}/a1", f"{cluster}/a2"]
    assert [read_whole(file) for file in files] == [b"1\n", b"2\n"]


@pytest.mark.parametrize("method", ["__init__", "info", "ls", "modified", "_open"])
def test_any_error_of_a_client_is_a_refusal(cluster, monkeypatch, method):
    def fail(*_, **__):
        raise LookupError("no credentials")

    Cluster.clear_instance_cache()
    monkeypatch.setattr(Cluster, method, fail)
    with pytest.raises(Refusal, match=f"Cannot .* {cluster}.*: no credentials"):
        list(map(read_whole, list_files(cluster)))
