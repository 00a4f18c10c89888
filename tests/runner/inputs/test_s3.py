"""Inputs, outputs and the store on a real S3 server, MinIO, which runs on loopback."""

import dataclasses
import gzip
import json
import os
import shutil
import socket
import subprocess
import uuid

import pytest
from support.commands import assert_refused, bigdebug, write

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.inputs import check_unchanged, list_files, read_split, splits
from bigdebug.runner.inputs.files import file_system

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("minio"), reason="`make test-versions` installs MinIO"),
]

USER, PASSWORD = "tester", "not-a-secret"
WRONG, MISSING = {"AWS_SECRET_ACCESS_KEY": "wrong"}, {"AWS_ACCESS_KEY_ID": ""}
JOB = """
    import sys
    from pyspark import SparkContext

    def parse(line):
        name, amount = line.split(",")
        return name, int(amount)

    lines = SparkContext("local[2]").textFile(sys.argv[1])
    totals = lines.map(parse).reduceByKey(lambda a, b: a + b)
    print(sorted(totals.collect()))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The environment names this server alone, and no other source of credentials."""
    pytest.importorskip("s3fs")
    folder = tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patches:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_", "MINIO_"))]:
            patches.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "FSSPEC_S3_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "MINIO_ROOT_USER": USER,
            "MINIO_ROOT_PASSWORD": PASSWORD,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }.items():
            patches.setenv(name, value)
        command = ["minio", "server", "--address", f"127.0.0.1:{port}"]
        command += ["--certs-dir", folder / "certs", folder / "data"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            try:
                assert any(b"API: http" in line for line in process.stdout), "MinIO did not start"
                yield file_system("s3://")
            finally:
                process.kill()


@pytest.fixture
def bucket(server):
    url = f"s3://{uuid.uuid4().hex}"
    server.mkdir(url)
    server.pipe({f"{url}/in/a": b"north,10\nsouth,20\n", f"{url}/in/_SUCCESS": b""})
    server.pipe(f"{url}/in/b.gz", gzip.compress(b"north,-15\n"))
    return url


@pytest.mark.parametrize("scheme", ["s3", "s3a"])
@pytest.mark.parametrize("paths", ["/in", "/in/", "/in/*", "/i?", "/in/{a,b.gz}"])
def test_objects_are_listed_and_split_as_files_are(bucket, scheme, paths):
    bucket = bucket.replace("s3", scheme, 1)
    parts = splits(bucket + paths, 5)
    assert {part.url for part in parts} == {f"{bucket}/in/a", f"{bucket}/in/b.gz"}
    lines = [line for part in parts for _, batch in read_split(part) for line in batch]
    assert len(parts) > 2 and lines == ["north,10", "south,20", "north,-15"]
    for part in parts:
        check_unchanged(part)


def test_a_folders_marker_is_no_input(server, bucket):
    server.call_s3("put_object", Bucket=bucket.removeprefix("s3://"), Key="in/", Body=b"")
    assert [file.url for file in list_files(f"{bucket}/in")] == [
        f"{bucket}/in/a",
        f"{bucket}/in/b.gz",
    ]


def test_an_object_overwritten_within_the_second_has_changed(server, bucket):
    [before] = list_files(f"{bucket}/in/a")
    server.pipe(before.url, b"north,70\nsouth,90\n")
    [after] = list_files(before.url)
    assert after.size == before.size
    with pytest.raises(Refusal, match="has changed"):
        check_unchanged(dataclasses.replace(before, modified=after.modified))
    server.rm(before.url)
    with pytest.raises(Refusal, match="moved or removed"):
        check_unchanged(after)


def test_a_run_is_stored_there_and_debugged_later(server, bucket, tmp_path):
    write(tmp_path, "job.py", JOB)
    store = ("--store", f"{bucket}/store")
    ran = bigdebug("run", *store, "job.py", f"{bucket}/in", cwd=tmp_path)
    assert ran.stdout == "[('north', -5), ('south', 20)]\n", ran.stderr

    judged = ("debug", *store, "--test", "value >= 0", "--json", "found.json")
    found = bigdebug(*judged, cwd=tmp_path)
    assert found.returncode == 1 and "north,-15" in found.stdout, found.stdout + found.stderr
    assert f"{bucket}/in/b.gz" in json.dumps(json.loads((tmp_path / "found.json").read_text()))

    server.pipe(f"{bucket}/in/b.gz", gzip.compress(b"north,-16\n"))
    assert_refused(bigdebug(*judged, cwd=tmp_path), "b.gz has changed")
    again = bigdebug("run", *store, "job.py", f"{bucket}/in", cwd=tmp_path)
    assert again.stdout == "[('north', -6), ('south', 20)]\n", again.stderr


def test_a_job_saves_there_and_lists_what_it_skipped(server, bucket, tmp_path):
    server.pipe(f"{bucket}/in/c", b"east,many\n")
    write(tmp_path, "job.py", f"{JOB}\n    totals.saveAsTextFile(sys.argv[2])")
    options = ("--store", f"{bucket}/store", "--on-crash", "skip")
    ran = bigdebug("run", *options, "job.py", f"{bucket}/in", f"{bucket}/out", cwd=tmp_path)
    assert "Skipped 1 record" in ran.stderr, ran.stderr
    server.invalidate_cache()
    saved = b"".join(server.cat(f"{bucket}/out/part-*").values())
    assert sorted(saved.splitlines()) == [b"('north', -5)", b"('south', 20)"]
    [skipped] = server.cat(f"{bucket}/store/runs/*/skipped.jsonl").values()
    assert b"east,many" in skipped


@pytest.mark.parametrize(
    ("what", "keys"), [("input", WRONG), ("input", MISSING), ("store", MISSING), ("runs", WRONG)]
)
def test_wrong_or_missing_credentials_get_one_message(bucket, tmp_path, keys, what):
    write(tmp_path, "job.py", JOB)
    command = {
        "input": ("run", "job.py", f"{bucket}/in"),
        "store": ("run", "--store", bucket, "job.py", "job.py"),
        "runs": ("runs", "--store", bucket),
    }[what]
    result = bigdebug(*command, cwd=tmp_path, env=keys)
    assert_refused(result, "Cannot", bucket)


@pytest.mark.spark
def test_spark_reads_and_keeps_its_lineage_there(bucket, tmp_path):
    write(tmp_path, "job.py", JOB)
    options = ("--engine", "spark", "--store", f"{bucket}/store")
    ran = bigdebug("run", *options, "job.py", f"{bucket}/in", cwd=tmp_path)
    assert ran.stdout == "[('north', -5), ('south', 20)]\n", ran.stderr
    found = bigdebug("debug", *options[2:], "--test", "value >= 0", "--no-mutation", cwd=tmp_path)
    assert f"{bucket}/in/b.gz:1" in found.stdout, found.stdout + found.stderr
