"""The commands over Spark Connect, with only the client's part of PySpark, and no Java."""

import json
import socket

import pytest
from support.commands import assert_refused, bigdebug, write
from support.installation import installed

from corpus.server import HOST, connect_server

pytestmark = pytest.mark.spark

START = """\
import os, sys; from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("yarn").getOrCreate(); here = os.getcwd() + "/"
rides = spark.read.csv(here + "rides.csv", "zone string, start int, stop int", header=True)
"""
HOURS = """\
hours = rides.stop - rides.start
timed = rides.withColumn("hours", F.when(hours < 0, hours - 24).otherwise(hours))
timed.createOrReplaceTempView("timed")
totals = spark.sql("SELECT zone, sum(hours) AS total FROM timed GROUP BY zone")
totals.write.parquet(here + "totals")
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with connect_server(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The environment of a process that finds what `pyspark-client` installs."""
    folder = tmp_path_factory.mktemp("client")
    (folder / "pyspark").mkdir()
    for each in installed("pyspark").iterdir():
        if each.name not in ("core", "jars", "bin", "java_gateway.py"):
            (folder / "pyspark" / each.name).symlink_to(each)
    return {"PYTHONPATH": str(folder), "JAVA_HOME": str(folder), "SPARK_HOME": ""}


@pytest.fixture
def command(tmp_path, client):
    lines = [f"{'abc'[n % 3]},{n % 9},{n % 9 + 1 + n % 4}" for n in range(30)] + ["a,23,1"]
    write(tmp_path, "rides.csv", "zone,start,stop\n" + "\n".join(lines) + "\n")

    def command(*words, body=None, **variables):
        if body:
            write(tmp_path, "job.py", START + body)
        return bigdebug(*words, cwd=tmp_path, fresh=True, env=client | variables)

    return command


def test_debug_names_the_line_and_verifies_a_repair_without_writing(command, url, tmp_path):
    words = "debug", "--remote", f"{url}/;user_agent=test", "--test", "total >= 0", "--json", "-"
    result = command(*words, "job.py", body=HOURS)

    report = json.loads(result.stdout)
    [finding] = report["findings"]
    assert result.returncode == 1 and not report["unchecked"], result.stderr
    assert [(e["source"][-9:], e["line"]) for e in finding["inputs"]] == [("rides.csv", 32)]
    assert finding["operations"][0]["code"] == "hours - 24"
    assert "hours + 24" in finding["repairs"][0]["diff"] and finding["repairs"][0]["verified"]
    assert not (tmp_path / "totals").exists()


def test_run_writes_once_and_its_rows_are_traced_later(command, url, tmp_path):
    assert command("run", "--remote", url, "job.py", body=HOURS).returncode == 0
    assert (tmp_path / "totals/_SUCCESS").exists()

    back = command("trace", "--where", "total < 0", "--limit", "50").stdout
    forward = command("trace", "--input", "rides.csv:32").stdout

    assert back.count("rides.csv") == 11 and "a,23,1" in back
    assert "zone='a'" in forward and "zone='b'" not in forward


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("rides.write.csv(here + 'copy')\nspark.read.csv(here + 'copy').show()", "uses copy after"),
        (
            "rides.createTempView('r')\nspark.sql('CREATE TABLE copy AS SELECT * FROM r')\n"
            "spark.table('copy').show()",
            "uses copy after",
        ),
        (
            "rides.select(F.udf(lambda _: os.system(f'touch {here}copy'))('zone')).show()",
            "a program",
        ),
    ],
)
def test_debug_has_no_effects_on_the_server(command, url, tmp_path, body, said):
    result = command("debug", "--remote", url, "job.py", body=body)
    assert result.returncode == 2 and said in " ".join((result.stdout + result.stderr).split())
    assert not list(tmp_path.parent.rglob("copy"))


def test_debug_leaves_the_servers_cache_alone(command, url):
    cached = "spark.range(77)"
    assert (
        command("run", "--remote", url, "job.py", body=f"{cached}.cache().count()").returncode == 0
    )
    clearing = f"spark.catalog.clearCache(); spark.sql('CLEAR CACHE'); {cached}.unpersist().show()"
    assert command("debug", "--remote", url, "job.py", body=clearing).returncode == 0
    result = command(
        "run", "--remote", url, "job.py", body=f"print({cached}.storageLevel.useMemory)"
    )
    assert result.stdout == "True\n"


def test_without_remote_the_client_alone_is_refused(command):
    assert_refused(command("run", "job.py", body="rides.show()"), "--remote URL")


@pytest.mark.parametrize(
    ("session", "variables"),
    [
        ("SparkSession.builder.remote(url).create()", {}),
        ("SparkSession.builder.getOrCreate()", {"SPARK_CONNECT_MODE_ENABLED": "1"}),
        ("connect.SparkSession(url)", {}),
    ],
)
def test_no_server_is_contacted_that_was_not_given(tmp_path, session, variables):
    with socket.create_server((HOST, 0)) as listener:
        listener.setblocking(False)
        url = f"sc://{HOST}:{listener.getsockname()[1]}"
        imports = "from pyspark.sql import SparkSession\n"
        imports += "import pyspark.sql.connect.session as connect\n" * ("connect" in session)
        script = f"{imports}url = {url!r}\nspark = {session}\nspark.range(3).show()"
        write(tmp_path, "job.py", script)
        result = bigdebug("run", "job.py", cwd=tmp_path, env=variables | {"SPARK_REMOTE": url})
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "--remote" in result.stderr and result.returncode == 2 * ("connect" in session)
