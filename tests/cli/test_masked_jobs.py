"""No secret of a job's reaches a report, the terminal or the store, and the job still has them."""

import json
import re
import time

import pytest
from support.commands import assert_refused, bigdebug, execute, python, write
from support.format_one import move_in
from support.leaks import leaks
from support.spark import run_body

import bigdebug as api
from bigdebug.analyzer.secrets.masker import masker
from bigdebug.debugger.pipeline import describe
from bigdebug.reports import FORMATS
from bigdebug.ui.routes import application
from bigdebug.ui.session import Session

SALES = "north,10,2\nsouth,20,1\neast,1,95\nnorth,7,1\n"
JOB = """
    import argparse
    from pyspark import SparkContext

    parser = argparse.ArgumentParser()
    parser.add_argument("sales")
    parser.add_argument("--password", required=True)
    parser.add_argument("--api-token", required=True)
    options = parser.parse_args()
    assert (options.password[::-1], options.api_token[::-1]) == ("2retnuh", "emasesnepo")
    sales = SparkContext("local[1]").textFile(options.sales).map(lambda line: line.split(","))
    URL = "jdbc:postgresql://db/sales?password=swordfish"
    paid = sales.map(lambda sale: (sale[0], int(sale[1]) - int(sale[2])))
    paid = paid.mapValues(lambda cents: cents - 100 if cents < 0 else cents)
    print(sorted(paid.reduceByKey(lambda a, b: a + b).collect()))
"""
COMMAND = "job.py", "sales.csv", "--password", "hunter2", "--api-token=opensesame"
SECRETS = "hunter2", "opensesame", "swordfish"


@pytest.fixture
def job(tmp_path):
    write(tmp_path, "job/sales.csv", SALES)
    return write(tmp_path, "job/job.py", JOB).parent


def printed(folder, *commands, **how):
    results = [bigdebug(*command, cwd=folder, **how) for command in commands]
    assert all(result.returncode in (0, 1) for result in results), results
    return "".join(result.stdout + result.stderr for result in results)


def test_a_password_among_the_arguments_is_in_no_report(job):
    files = "--json", "../out/findings.json", "--html", "../out/report.html"
    (out := job.parent / "out").mkdir()
    result = bigdebug("debug", "--test", "value >= 0", *files, *COMMAND, cwd=job)
    finding = json.loads((out / "findings.json").read_text())["findings"][0]
    assert (result.returncode, finding["kind"]) == (1, "wrong-output")
    assert [each["line"] for each in finding["inputs"] if each["role"] == "culprit"] == [3]
    assert "sales.csv" in (out / "report.html").read_text()
    write(out, "shown", result.stdout + printed(job, ["runs"], ["report", "--format", "markdown"]))
    assert leaks(out, *SECRETS) == leaks(job / ".bigdebug", *SECRETS) == set()

    assert finding["repairs"][0]["verified"]
    patched = execute("patch", "-p1", "--fuzz=0", cwd=job, stdin=finding["repairs"][0]["diff"])
    assert patched.returncode == 0, patched.stdout


@pytest.mark.slow
def test_a_stored_run_is_repaired_and_reproduced_with_its_true_secrets(job):
    bigdebug("run", *COMMAND, cwd=job)
    original = (job / "job.py").read_text()
    options = "--test", "value >= 0", "--reproducer", "small", "--apply"
    assert "changed job.py" in bigdebug("debug", *options, cwd=job).stderr
    assert "password=swordfish" in (job / "job.py").read_text()
    assert leaks(job / "small", *SECRETS) == leaks(job / ".bigdebug", *SECRETS) == set()

    tests = "-m", "pytest", "-q", "-p", "no:cacheprovider", "small"
    assert python(*tests, cwd=job).returncode == 0
    (job / "job.py").write_text(original)
    assert "1 of 1 outputs fail" in python(*tests, cwd=job).stdout
    elsewhere = {"XDG_STATE_HOME": str(job.parent / "another user")}
    assert "Give its value in place of the call" in python(*tests, cwd=job, env=elsewhere).stdout
    assert "--password" in printed(job, ["runs"], env=elsewhere)
    assert_refused(bigdebug("debug", cwd=job, env=elsewhere), "not loaded")


@pytest.mark.slow
def test_a_secret_is_masked_in_errors_paths_and_records(tmp_path):
    script = """
        import json, os, sys
        from pyspark import SparkContext

        def main():
            settings = json.load(open("settings.json"))
            os.environ["SERVICE_TOKEN"] = "24erehedam"[::-1]

            def parse(line):
                if "bad" in line:
                    given = os.environ["SERVICE_TOKEN"], os.environ["MY_SECRET"]
                    raise ValueError(f"denied {given} {settings}")
                return line

            SparkContext().textFile(sys.argv[1]).map(parse).count()
            raise RuntimeError(settings["password"])

        main()
    """
    write(tmp_path, "job.py", script)
    write(tmp_path, "settings.json", '{"password": "fromafile"}')
    write(tmp_path, "hunter2/in.txt", "good\nbad hunter2\n")
    run = "run", "--on-crash", "skip", "job.py", "hunter2/in.txt", "password=hunter2"
    reports = [["report", "--format", form] for form in FORMATS]
    traces = ["trace", "--crashed"], ["trace", "--crashed", "--csv"]
    shown = printed(tmp_path, run, ["debug", "--no-mutation"], env={"MY_SECRET": "inherited"})
    shown += printed(tmp_path, *reports, *traces)
    secrets = "hunter2", "fromafile", "madehere42", "inherited"
    assert "*******/in.txt" in shown and "bad *******" in shown and "denied ('*****" in shown
    assert [secret for secret in secrets if secret in shown] == []
    assert leaks(tmp_path / ".bigdebug", *secrets) == set()

    with api.open(store=tmp_path / ".bigdebug") as stored:
        assert stored.crashed().values() == ["bad hunter2"]
        table = stored.crashed().inputs()
        texts = stored, stored.report(), table, table._repr_html_(), stored.command, stored.sources
        assert "hunter2" not in repr(texts)


def test_the_page_shows_no_secret_while_the_job_runs_or_after(in_tmp_path):
    script = """
        from pyspark import SparkContext
        API_KEY, password = "swordfish", "emasesnepo"[::-1]
        SparkContext().textFile("in.txt").map(lambda line: int(line + password)).collect()
    """
    write(in_tmp_path, "job.py", script)
    write(in_tmp_path, "in.txt", "hunter2\n")
    job = api.start("job.py", "--password", "hunter2", on_crash="ask", capture=True)
    page = application(Session(".bigdebug", job)).test_client()
    try:
        while not (job.crashes or job.done):
            time.sleep(0.05)
        live = page.get("/").text + repr(job.crashes)
        job.crashes[0].stop()
        job.wait()
    finally:
        job.cancel()
    parts = (page.post(path).text for path in ("/runs", "/records", "/findings"))
    for text in live, page.get("/").text + page.get("/report").text + "".join(parts):
        assert "invalid literal" in text and "API_KEY" in text
        assert [secret for secret in SECRETS if secret in text] == []
    assert leaks(in_tmp_path / ".bigdebug", *SECRETS) == set()


def test_an_input_that_holds_a_secret_is_not_copied_for_reuse(in_tmp_path):
    body = "print(sc.textFile('in.txt', 1).map(lambda n: (1, len(n))).reduceByKey(add).collect())"
    for first in "a", "abc":
        write(in_tmp_path, "in.txt", f"{first}\n" + "hunter2\n" * 1000)
        _, printed = run_body(in_tmp_path, body, "password=hunter2", engine="local")
        assert printed == f"[(1, {7000 + len(first)})]\n"
    assert leaks(in_tmp_path / ".bigdebug", "hunter2") == set()


def test_broadcasts_and_records_that_hold_a_secret_are_encrypted(in_tmp_path):
    body = """
        login = sc.broadcast({"password": "hunter2"})
        pairs = sc.parallelize(["hunter2"] * 500, 2).map(lambda w: (w + login.value["password"], 1))
        print(pairs.reduceByKey(add).collect())
    """
    for _ in "run", "reused":
        folder, printed = run_body(in_tmp_path, body, engine="local")
        assert printed == "[('hunter2hunter2', 500)]\n"
    assert folder.record.reuse[0].tasks
    with api.open() as run:
        assert run.outputs().values() == [("hunter2hunter2", 500)]
        assert len(run.outputs().inputs()) == 500
        assert run.debug("value < 500").findings
    assert leaks(in_tmp_path / ".bigdebug", "hunter2") == set()


def test_a_computed_setting_of_the_embedded_engine_is_masked(tmp_path):
    body = """
        spark.conf.set("spark.service.token", "2retnuh"[::-1])
        sc.range(1).count()
        raise ValueError(spark.conf.get("spark.service.token"))
    """
    folder, _ = run_body(tmp_path, body, engine="local")
    assert folder.findings.findings[0].summary == "ValueError: *******"


def test_a_run_that_an_earlier_release_stored_is_masked_when_it_is_shown(tmp_path):
    move_in(tmp_path)
    (folder,) = (tmp_path / ".bigdebug/runs").iterdir()
    arguments = ["--password", "hunter2"]
    record, findings = (json.loads((folder / f"{n}.json").read_text()) for n in ("run", "findings"))
    findings["command"] += arguments
    findings["findings"][0]["notes"] = ["denied: hunter2"]
    (folder / "run.json").write_text(json.dumps(record | {"arguments": arguments}))
    (folder / "findings.json").write_text(json.dumps(findings))
    shown = printed(tmp_path, ["runs"], *(["report", "--format", form] for form in FORMATS))
    assert "denied: *******" in shown and "hunter2" not in shown


@pytest.mark.spark
def test_settings_and_options_that_are_computed_are_masked(tmp_path, on_spark):
    body = """
        import os; from pyspark.sql import functions as F
        a, b, c = (word[::-1] for word in ("1gnittes", "2noitpo", "3poodah"))
        spark.conf.set("spark.service.token", a)
        sc._jsc.hadoopConfiguration().set("fs.mine.secret.key", c)
        rows = spark.read.option("password", b).csv(os.path.abspath("in.csv"))
        rows.select(F.raise_error(F.lit(f"denied {a} {b} {c}"))).collect()
    """
    write(tmp_path, "in.csv", "1\n")
    folder, _ = run_body(tmp_path, body)
    folder.save_findings(describe(folder))
    masker.clear()
    assert re.search(r"denied \*{8} \*{7} \*{7}", folder.findings.findings[0].summary)
    assert leaks(tmp_path / ".bigdebug", "setting1", "option2", "hadoop3") == set()
