"""No command that debugs changes the user's files, or does anything else outside the job."""

import http.server
import os
import pty
import signal
import subprocess
import tempfile
import threading
from pathlib import Path
from random import Random

import pytest
from support.commands import BIN, assert_refused, bigdebug, python, write
from support.effects import culprits, debugged, write_job
from support.faults import until
from support.folders import contents

from bigdebug.runner.effects.landlock import is_available

pytestmark = pytest.mark.slow
needs_landlock = pytest.mark.skipif(not is_available(), reason="the kernel has no Landlock")

FOUND = [("trips.csv", 3)]
# Each checks that the job sees what it did.
ON_THE_DRIVER = [
    'open("rates.py", "w").write("RATE = 2"); import rates; assert rates.RATE == 2',
    'open("note", "w").close(); [each.read_bytes() for each in pathlib.Path().rglob("*.csv")]',
    'import pyarrow as pa, pyarrow.dataset as ds; pa.OSFile("a.bin", "wb").close()\n'
    'ds.write_dataset(pa.table({"x": [1]}), "inbox", format="csv", basename_template="north{i}",'
    ' existing_data_behavior="overwrite_or_ignore"); assert pa.memory_map("a.bin").size() == 0',
    'shutil.rmtree("out", ignore_errors=True); assert not os.path.exists("out")',
    'import logging; logging.basicConfig(filename="log.txt"); logging.error("begun")\n'
    'assert "begun" in open("log.txt").read()',
    'pathlib.Path("new/deep").mkdir(parents=True, exist_ok=True); assert os.listdir("new")',
    'os.chmod("log.txt", 0o600); assert os.stat("log.txt").st_mode & 0o777 == 0o600',
    'import gzip; gzip.open("a.gz", "wt").close(); assert gzip.open("a.gz").read() == b""',
    'import numpy; numpy.save("a.npy", [1]); assert numpy.load("a.npy", mmap_mode="r") == [1]',
    'import sqlite3; db = sqlite3.connect("a.db"); db.execute("create table if not exists t (x)")\n'
    'assert os.path.getsize("a.db")',
    'import pandas; pandas.DataFrame({"x": [1]}).to_parquet("a.parquet")\n'
    'assert len(pandas.read_parquet("a.parquet")) == 1',
    'import pandas; pandas.DataFrame({"x": [1], "y": 2}).to_parquet("lake", partition_cols="y")\n'
    'assert len(pandas.read_parquet("lake"))',
    'import tempfile; fd, name = tempfile.mkstemp(); os.write(fd, b"x")\n'
    'shutil.move(name, "moved"); assert open("moved").read() == "x"',
    'shutil.make_archive("all", "zip", "inbox"); shutil.unpack_archive("all.zip", "again")',
    'import atexit; atexit.register(os.remove, "log.txt")',
    "from concurrent.futures import ThreadPoolExecutor as Pool\n"
    'Pool().submit(pathlib.Path("t").touch).result(); assert os.path.exists("t")',
]
IN_A_FUNCTION = [
    'with open("log.txt", "a") as ledger: ledger.write(zone)',
    'if zone == "east" and os.path.exists("inbox/east"): shutil.move("inbox/east", "moved-east")',
    'pathlib.Path("inbox/south").unlink(missing_ok=True)',
    'os.makedirs(f"zones/{zone}", exist_ok=True)',
    'from os import utime; utime("trips.csv")',
]
ACTIONS = [
    "result = totals.collect()",
    'totals.saveAsTextFile("saved"); assert "_SUCCESS" in os.listdir("saved")',
    'totals.foreach(lambda total: open("sent.txt", "a").write(str(total)))',
    'result = totals.collect(); os.rename("trips.csv", "done.csv")',
]


@pytest.fixture
def job(tmp_path):
    return tmp_path / "my job [1]"


@pytest.fixture
def server():
    """Its `paths` are those that it was asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            listener.paths.append(self.path)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.paths = []
        listener.call = f"__import__('urllib.request').request.urlopen(f'http://127.0.0.1:{listener.server_port}/%s')"
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.mark.parametrize("seed", range(4))
def test_a_job_with_any_effects_on_files_is_diagnosed_and_changes_nothing(job, seed):
    def dealt(effects):
        """Each effect is in some job."""
        return "\n".join(Random(0).sample(effects, len(effects))[seed::4])

    write_job(job, dealt(ON_THE_DRIVER), dealt(IN_A_FUNCTION), dealt(ACTIONS))
    before = contents(job)
    result, report = debugged(job, "job.py", fresh=True)  # it imports libraries under the guard
    assert contents(job) == before
    assert (result.returncode, culprits(report)) == (1, FOUND), result.stdout + result.stderr
    assert report["findings"][0]["repairs"][0]["verified"] and not report["unchecked"]


def test_run_has_the_effects_once_and_nothing_after_it_has_any(job):
    function = 'with open("ledger.txt", "a") as ledger: ledger.write(f"{zone}\\n")'
    write_job(job, function=function)
    assert bigdebug("run", "job.py", cwd=job).returncode == 0
    assert len((job / "ledger.txt").read_text().split()) == 5
    before = contents(job)
    assert culprits(debugged(job)[1]) == FOUND
    for words in (
        ["trace", "--where", "value < 0", "--replay"],
        ["breakpoint", "totals", "--resume"],
    ):
        assert "north" in bigdebug(*words, cwd=job).stdout
    api = """import bigdebug
run = bigdebug.open()
assert len(run.outputs().where("value < 0").inputs().without()) == 2
assert run.debug("value >= 0").findings
open("../mine", "w").close()"""
    assert python("-c", api, cwd=job).returncode == 0
    assert contents(job) == before and (job.parent / "mine").exists()


def test_explaining_a_crash_repeats_no_effect(job):
    start = 'import logging; logging.basicConfig(filename="crash.log"); log = logging.getLogger()'
    function = 'open("ledger.txt", "a").write(f"{spent}\\n"); log.error(zone); assert spent > 0'
    write_job(job, start, function)
    result = bigdebug("run", "--on-crash", "skip", "job.py", cwd=job)
    assert "trips.csv:3" in result.stderr
    assert sorted(map(int, (job / "ledger.txt").read_text().split())) == [-45, 1, 3, 4, 6]
    assert (job / "crash.log").read_text() == ""


def test_a_job_reads_back_what_it_saved_even_if_it_then_clears_that_away(job):
    action = """shutil.rmtree("out"); totals.map(lambda t: f"{t[0]},{t[1]}").saveAsTextFile("out")
back = sc.textFile("out/part-*").map(lambda line: line.split(","))
result = back.map(lambda t: (t[0], int(t[1]))).collect(); shutil.rmtree("out")"""
    write_job(job, action=action)
    before = contents(job)
    result, report = debugged(job, "job.py")
    (found,) = report["findings"][0]["inputs"]
    assert found["text"] == "north,-42" and found["source"].startswith("out/part-"), result.stdout
    assert "north,-42" in bigdebug("trace", "--where", "value < 0", cwd=job).stdout
    assert contents(job) == before


@pytest.mark.parametrize(
    ("code", "effect"),
    [
        ('os.system("touch touched")', "starts a program"),
        ('try: subprocess.run(["rm", "log.txt"])\nexcept: totals.count()', "starts a program"),
        ("CALL", "uses the network"),
        (
            "import pyarrow.fs; "
            'pyarrow.fs.S3FileSystem(anonymous=True, region="x", endpoint_override="127.0.0.1:1")',
            "uses the network",
        ),
        ('import io; io.FileIO("log.txt", "w")', "changes a file"),
        ('totals.pipe("tee piped").collect()', "starts a program"),
    ],
)
def test_the_job_stops_at_another_effect_and_what_it_computed_is_diagnosed(
    job, server, code, effect
):
    write_job(job, end=code.replace("CALL", server.call % "done") + "\ntotals.keys().collect()")
    before = contents(job)
    result, report = debugged(job, "job.py")
    assert (result.returncode, culprits(report)) == (1, FOUND), result.stdout + result.stderr
    (why,) = report["unchecked"]
    assert (
        why.startswith(f"job.py:14 {effect}") and "--allow-effects" in why and "bigdebug run" in why
    )
    assert not report["findings"][0]["repairs"][0]["verified"]
    assert contents(job) == before and not server.paths


def test_an_effect_in_a_pool_stops_the_job_too():
    # Not in /dev/shm, as in CI: the pool's locks are there, and a job's folder is not writable.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        job = Path(folder, "job")
        write_job(job, end='import multiprocessing.pool as m; m.ThreadPool(1).map(os.system, "x")')
        _, report = debugged(job, "--no-mutation", "job.py")
    assert culprits(report) == FOUND and "job.py:14 starts a program" in report["unchecked"][0]


def test_a_replay_sees_a_file_as_it_was_at_the_action(job):
    start = 'open("hours", "w").write("0")'
    function = 'spent += int(open("hours").read()) + len(open("log.txt").read()) - 17'
    write_job(job, start, function, end='os.remove("hours"); open("log.txt", "a").write("x" * 99)')
    _, report = debugged(job, "--no-mutation", "job.py")
    assert culprits(report) == FOUND
    assert report["findings"][0]["inputs"][0]["path"][0]["value"] == "('north', -45)"


def test_a_stopped_job_is_never_called_right(job):
    write_job(job, end='os.system("true")')
    result, _ = debugged(job, "job.py", test="value < 100")
    assert result.returncode == 2 and "nothing wrong" not in result.stdout


def test_a_job_that_is_stopped_before_any_action_is_refused(job, server):
    write_job(job, function=f"try: {server.call % '{zone}'}\nexcept: pass")
    assert_refused(debugged(job, "job.py")[0], "job.py:9 uses the network", "--allow-effects")
    assert not server.paths


def test_what_foreach_would_have_sent_is_diagnosed(job, server):
    write_job(job, action=f"totals.foreach(lambda total: {server.call % '{total[0]}'})")
    assert culprits(debugged(job, "job.py")[1]) == FOUND and not server.paths


def test_allowed_effects_happen_once_and_never_for_an_edit(job, server):
    end = f'open("log.txt", "a").write("x"); {server.call % "{min(totals.values().collect())}"}'
    write_job(job, end=end)
    _, report = debugged(job, "--allow-effects", "--at", "13", "job.py")
    assert culprits(report) == FOUND and report["findings"][0]["repairs"][0]["verified"]
    assert server.paths == ["/-42"] and (job / "log.txt").read_text().endswith("txt\nx")


def test_allowed_effects_do_not_follow_a_crash(job):
    write_job(job, function="assert spent > 0", end='open("log.txt", "w")')
    before = contents(job)
    assert culprits(debugged(job, "--allow-effects", "job.py")[1]) == FOUND
    assert contents(job) == before


def test_a_function_that_uses_the_network_is_replayed_only_if_that_is_allowed(job, server):
    write_job(job, function=server.call % "{spent}")
    bigdebug("run", "job.py", cwd=job)
    result, report = debugged(job)
    assert result.returncode == 1 and "job.py:9 uses the network" in report["unchecked"][0]
    assert "north" in report["findings"][0]["summary"] and len(server.paths) == 5
    assert culprits(debugged(job, "--allow-effects")[1]) == FOUND
    assert set(server.paths) == {"/3", "/1", "/-45", "/6", "/4"}


@pytest.mark.parametrize(("answer", "happens"), [("y", True), ("n", False)])
def test_on_a_terminal_it_asks(job, answer, happens):
    write_job(job, end='os.system("echo x >> touched")')
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    words = [BIN / "bigdebug", "debug", "--no-mutation", "--test", "value >= 0", "job.py"]
    result = subprocess.run(
        words, cwd=job, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True
    )
    assert b"job.py:14 starts a program. Run the job again" in os.read(ours, 1 << 16)
    assert result.returncode == 1 and result.stdout.count("trips.csv:3  culprit") == 1
    assert [each.read_text() for each in job.glob("touched")] == ["x\n"] * happens


@needs_landlock
@pytest.mark.parametrize("where", ["end", "function"])
def test_the_kernel_stops_compiled_code(job, where):
    code = (
        'import ctypes; ctypes.CDLL(None).unlink(b"log.txt"); ctypes.CDLL(None).mkdir(b"made", 448)'
    )
    write_job(job, **{where: code})
    before = contents(job)
    assert culprits(debugged(job, "job.py")[1]) == FOUND
    api = "import bigdebug; assert bigdebug.open().debug('value >= 0').findings"
    assert python("-c", api, cwd=job).returncode == 0
    assert contents(job) == before


@needs_landlock
def test_a_write_that_the_kernel_refuses_is_no_fault_of_the_jobs(job):
    write_job(job, end='import pyarrow.fs; pyarrow.fs.LocalFileSystem().delete_file("log.txt")')
    _, report = debugged(job, "job.py")
    assert [each["kind"] for each in report["findings"]] == ["wrong-output"]
    assert report["unchecked"][0].startswith("job.py:14 was denied access")


def test_scratch_goes_even_after_sigkill(job, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    write_job(job, end='import tempfile, time; tempfile.mkstemp(".marker"); time.sleep(600)')
    words = [BIN / "bigdebug", "debug", "job.py"]
    with subprocess.Popen(words, cwd=job, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        until(lambda: list(scratch.rglob("*.marker")))
        process.send_signal(signal.SIGKILL)
    until(lambda: not list(scratch.iterdir()))


def test_a_failing_test_is_diagnosed_without_repeating_its_effects(tmp_path):
    job = tmp_path
    body = """
        def note(n):
            with open("ledger.txt", "a") as ledger:
                ledger.write("x")
            return n - 2

        def test_all_are_positive(sc):
            assert sc.parallelize([1, 2, 3]).map(note).collect() == [3, 4, 5]
    """
    write(job, "test_job.py", body)
    result = python("-m", "pytest", "-p", "no:cacheprovider", cwd=job)
    assert "n - 2" in result.stdout.partition("- bigdebug -")[2], result.stdout
    assert (job / "ledger.txt").read_text() == "xxx"
