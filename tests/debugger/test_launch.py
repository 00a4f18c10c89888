import pytest
from support.commands import write

from bigdebug.analyzer.errors import Refusal
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.debugger.reopen import revisit
from bigdebug.reports import render
from bigdebug.runner.store.store import Store

pytestmark = pytest.mark.usefixtures("in_tmp_path")

JOB = """
    from pyspark import SparkContext
    import scale
    print(SparkContext().parallelize([1, 2]).map(scale.apply).collect())
"""


def job_in(folder, factor):
    write(folder, "scale.py", f"def apply(x):\n    return x * {factor}\n")
    return write(folder, "job.py", JOB)


def test_jobs_run_one_after_another_and_their_functions_can_be_called_again(capsys):
    launch(job_in("one", 2))
    launch(job_in("two", 30), options=Options(workers=1, lineage=False))
    assert capsys.readouterr().out == "[2, 4]\n[30, 60]\n"

    first, second = Store().runs()
    assert (first.record.lineage, second.record.lineage) == (True, False)
    assert (second.place / "lineage").names() == []
    plan, _ = first.load_private("plan")
    with revisit(first):
        [function] = plan[first.record.actions[0].step].closure.thaw()
        assert function(5) == 10


def test_a_script_that_fails_on_the_driver_keeps_its_status_and_traceback(capsys):
    folder = launch(write(".", "job.py", "1 / 0"))
    assert (folder.record.status, folder.record.crashes) == (1, [])
    assert capsys.readouterr().err.endswith("ZeroDivisionError: division by zero\n")


def test_a_report_has_the_error_and_the_lines_of_a_failure_in_the_driver():
    write(".", "rates.py", "import json\ndef load():\n    return json.loads('secret')")
    folder = launch(write(".", "job.py", "import rates\nrates.load()"))
    report = folder.findings
    assert diagnose(folder).findings == report.findings
    assert [(at.file, at.line) for at in report.findings[0].frames] == [
        ("job.py", 2),
        ("rates.py", 3),
    ]
    headline = "crash: JSONDecodeError: Expecting value: line 1 column 1 (char 0)\n"
    assert render(report, "table").startswith(headline)
    assert render(report, "table", redact=True).startswith("crash: JSONDecodeError\n")


def test_a_master_and_the_local_engine_contradict_each_other():
    with pytest.raises(Refusal, match="Leave one of them out"):
        launch(job_in(".", 1), options=Options(engine="local", master="local[2]"))
