"""Reuse neither skips nor repeats what a task does besides computing its records."""

import pytest
from support.commands import write
from support.edits import after_edit, result, write_rows
from support.runs import stored

from bigdebug.analyzer.reuse import libraries

ROWS = "sc.textFile('rows', 1).map(lambda line: line.split())"
PAIRS = ROWS + ".map(lambda r: (r[0], int(r[2])))"
LOG = "import numpy\nlog = lambda p: numpy.savetxt(f'log/{p[0]}-{p[1]}', [1]) or p\n"


@pytest.fixture
def folder(tmp_path):
    write_rows(tmp_path / "rows", 60)
    return tmp_path


@pytest.fixture
def logged(folder, monkeypatch):
    """A route to a file that reading the code does not find. Each run gives its files."""
    monkeypatch.delitem(libraries._PURE["numpy"], "savetxt")
    monkeypatch.setattr(libraries, "_NUMPY", libraries.re.compile(".*"))
    (folder / "log").mkdir()

    def run(job):
        with stored(folder, LOG + job, workers=1) as (run, _):
            names = {file.unlink() or file.name for file in (folder / "log").iterdir()}
            return names, run.record

    return run


def test_a_task_that_was_seen_to_write_is_not_skipped(logged):
    job = PAIRS + ".map(log).reduceByKey(add).collect()"
    (first, _), (again, record) = logged(job), logged(job)
    assert again == first != set()
    assert "the stage up to reduceByKey at job.py:6 writes a file" in record.notes[-1]


@pytest.mark.parametrize(
    "edit",
    [
        ".filter(lambda p: log((p[0], 0)))",
        ".map(lambda p: log(p) if p[1] % 7 == 0 else p)",
    ],
)
def test_an_edit_that_writes_is_neither_applied_last_nor_run_in_a_delta(logged, edit):
    job = PAIRS + "%s.reduceByKey(add).collect()"
    logged(job % "")
    names, record = logged(job % edit)
    assert names and not any(each.tasks for each in record.reuse)
    assert any("must not be repeated" in each.why for each in record.reuse)


STATE = """
import functools
SEEN = []
def note(row):
    SEEN.append(row)
    return row
@functools.cache
def registry():
    return []
class Row:
    def note(self):
        SEEN.append(self)
"""


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        (".map(state.note).count()", "state.SEEN"),
        (".foreach(state.note)", "state.SEEN"),
        (".map(lambda r: print(end='') or state.note(r)).count()", "state.SEEN"),
        (".map(lambda r: state.SEEN).map(lambda seen: seen.append(1)).count()", "state.SEEN"),
        (
            ".map(lambda r: state.Row()).repartition(1).map(lambda r: r.note()).count()",
            "state.SEEN",
        ),
        (".map(lambda r: state.registry().append(r)).count()", "state.registry()"),
        (".map(lambda r: shared.value.append(r)).count()", "shared.value"),
        (".map(lambda r: setattr(Own, 'n', getattr(Own, 'n', '') + 'x')).count()", "Own().found()"),
        (".map(lambda r: setattr(string, 'digits', string.digits + 'x')).count()", "string.digits"),
    ],
)
def test_what_a_stage_leaves_in_its_worker_is_found_by_the_next(folder, capfd, writer, reader):
    write(folder, "state.py", STATE)
    job = f"""
        import state, string
        shared = sc.broadcast([])
        class Own:
            def found(self):
                return getattr(self, 'n', '')
        %s
        print(sc.range(1, numSlices=1).map(lambda _: len({reader})).collect())
    """
    for first in ("", ROWS + writer, ROWS + writer, ""):
        with stored(folder, job % first, workers=1):
            pass
    alone, *after, again = (int(line[1:-1]) for line in capfd.readouterr().out.split())
    assert (after, again) == ([alone + 60] * 2, alone)


def test_a_helper_that_changes_only_its_own_records_is_reused(folder):
    source = "NAMES = {'k1': 'one'}\ndef named(r):\n    r[0] = NAMES.get(r[0], r[0])\n    return r"
    write(folder, "helper.py", source)
    job = f"import helper\n{ROWS}.map(helper.named).collect()"
    assert after_edit(folder, job, job).kinds == {"same"}


def test_data_is_not_unpickled_in_the_driver_to_be_examined(folder):
    source = """
        import os
        class Noisy:
            def __getstate__(self):
                return [1]
            def __setstate__(self, state):
                print(os.getpid(), file=open("loaded", "a"), flush=True)
    """
    write(folder, "noisy.py", source)
    with stored(folder, "import noisy\nsc.parallelize([noisy.Noisy()], 1).map(bool).collect()"):
        assert len((folder / "loaded").read_text().split()) == 1


def test_an_edit_applied_last_reads_a_broadcast(folder):
    job = f"wanted = sc.broadcast(['k1', 'k2'])\n{PAIRS}%s.reduceByKey(add).collect()"
    edit = ".filter(lambda p: p[0] in wanted.value)"
    assert after_edit(folder, job % "", job % edit).kinds == {"late"}


@pytest.mark.parametrize("test", ["v[0] == 1", "v[0]", "not v[0]", "v[0] in (1, 2)"])
def test_a_crash_on_a_record_that_a_later_filter_drops_is_not_missed(folder, test):
    values = ".map(lambda r: (numpy.ones(1 + int(r[2]) % 2), int(r[2])))"
    job = f"import numpy\n{ROWS}{values}{{}}.filter(lambda v: v[1] % 2 == 0).collect()"
    result(folder, job.format(""))
    assert result(folder, job.format(f".filter(lambda v: {test})")).record.status == 1


@pytest.mark.parametrize(
    "maker", [".flatMap(lambda r: [iter(r)])", ".mapPartitions(lambda rows: map(iter, rows))"]
)
def test_an_iterator_that_a_step_yields_is_read_only_once(folder, maker):
    job = (
        ROWS + maker + ".map(lambda it: %s).map(lambda n: ('fields', n)).reduceByKey(add).collect()"
    )
    once = "len(list(it))"
    reused = after_edit(folder, job % once, job % f"{once} + {once}")
    assert list(reused.outputs.values()) == ["('fields', 180)"]
