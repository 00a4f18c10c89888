"""What is damaged in the store is computed again."""

import os

import pytest
from support.commands import bigdebug
from support.edits import after_edit, result, rewrite, write_rows
from support.runs import PRELUDE, outputs, stored, texts, traced

from bigdebug.analyzer.errors import Refusal
from bigdebug.debugger.reopen import reopen
from bigdebug.runner.lineage import walk
from bigdebug.runner.lineage.files import DamagedLineage, TaskLineage
from bigdebug.runner.store.blocks import Damaged, intact_buckets, read_blocks, write_blocks
from bigdebug.runner.store.store import Store

PAIRS = "sc.textFile('rows', 2).map(lambda line: line.split()).map(lambda r: (r[0], int(r[2])))"
JOB = PAIRS + "%s.reduceByKey(add).collect()"


def flip(file, at=None):
    data = bytearray(file.read_bytes())
    data[len(data) // 3 if at is None else at] ^= 8
    file.write_bytes(data)


def cut(file):
    os.truncate(file, file.stat().st_size // 2)


def damage(folder, pattern, how):
    files = list(folder.glob(f".bigdebug/runs/*/{pattern}"))
    assert files
    for file in files:
        how(file)
    walk.load.cache_clear()


@pytest.fixture
def folder(tmp_path):
    write_rows(tmp_path / "rows")
    return tmp_path


def test_a_flipped_bit_in_a_total_is_not_printed(folder):
    (folder / "rows").write_text("north x 1000000\nsouth x 20\nnorth x 234567\n")
    job, total = JOB.replace(", 2)", ", 1)") % "", (1234567).to_bytes(4, "little")

    def change():
        damage(folder, "private/task-*", lambda file: flip(file, file.read_bytes().index(total)))

    reused = after_edit(folder, job, job, change)
    assert sorted(reused.outputs.values()) == ["('north', 1234567)", "('south', 20)"]
    assert "missing or damaged" in reused.record.notes[-1]
    assert result(folder, job).kinds == {"same"}


def test_every_flipped_bit_of_a_block_file_is_found(tmp_path):
    write_blocks(str(file := tmp_path / "blocks"), [(3, b"z" * 900), (0, b"first")])
    for at in range(file.stat().st_size):
        flip(file, at)
        assert intact_buckets(str(file)) is None
        with pytest.raises(Damaged):
            list(read_blocks(str(file)))
        flip(file, at)


def test_no_flipped_bit_of_a_lineage_file_changes_what_is_read(folder):
    with stored(folder, JOB % "", workers=1) as (run, _):
        lineage = run.folder.lineage
    file, whole = folder / lineage / "0-0.npz", repr(TaskLineage.load(lineage, 0, 0))
    refused = 0
    for at in range(0, file.stat().st_size, 3):
        flip(file, at)
        try:
            assert repr(TaskLineage.load(lineage, 0, 0)) == whole
        except DamagedLineage:
            refused += 1
        flip(file, at)
    assert refused


@pytest.mark.parametrize(
    ("pattern", "how", "edit", "splices"),
    [
        ("private/task-*", cut, "", []),
        ("private/task-*", os.unlink, "", []),
        ("private/task-*", flip, "", [(600, 0, ["k1 red 5"])]),
        ("private/[st][ua][ms]*", flip, ".mapValues(lambda v: v * 3)", []),
        ("private/lines-*", flip, "", [(5, 1, [])]),
        ("private/lines-*", cut, "", [(5, 1, [])]),
        ("private/reuse.pickle", flip, "", []),
        ("private/plan.pickle", flip, ".filter(lambda p: p[1] != 7)", []),
        ("lineage/*", flip, "", [(5, 1, [])]),
    ],
)
def test_a_run_does_without_what_is_damaged(folder, pattern, how, edit, splices):
    def change():
        damage(folder, pattern, how)
        rewrite(folder / "rows", *splices)

    assert after_edit(folder, JOB % "", JOB % edit, change).outputs


def test_damaged_lineage_that_a_run_took_over_is_captured_again(folder):
    reused = after_edit(folder, JOB % "", JOB % "", lambda: damage(folder, "lineage/*", flip))
    assert reused.kinds == {"same"}


def test_a_record_with_a_wrong_count_is_refused(folder):
    result(folder, JOB % "")
    damage(folder, "run.json", lambda file: flip(file, file.read_text().index('"totals": {"') + 16))
    with pytest.raises(Refusal, match="damaged"):
        _ = Store(folder / ".bigdebug").latest().record


def traced_lines(folder):
    with reopen(Store(folder / ".bigdebug").latest(), 1) as run:
        stage = run.record.actions[-1].stage
        found = outputs(run, stage)
        return found, texts(run, stage, traced(run, stage, min(found)).inputs)


@pytest.mark.parametrize("pattern", ["lineage/*", "private/task-*"])
@pytest.mark.parametrize("how", [flip, os.unlink])
def test_a_stored_run_is_traced_as_before(folder, pattern, how):
    result(folder, JOB % "")
    before = traced_lines(folder)
    damage(folder, pattern, how)
    assert traced_lines(folder) == before


def test_the_trace_command_captures_damaged_lineage_with_the_jobs_modules(folder):
    (folder / "helper.py").write_text("def key(r):\n    return r[0]\n")
    job = "import helper\n" + JOB.replace("(r[0],", "(helper.key(r),") % ""
    (folder / "job.py").write_text(PRELUDE + job)
    assert bigdebug("run", "job.py", cwd=folder).returncode == 0
    before = bigdebug("trace", "--where", "key == 'k1'", cwd=folder)
    damage(folder, "lineage/*", cut)
    after = bigdebug("trace", "--where", "key == 'k1'", cwd=folder)
    assert "k1 red" in before.stdout
    assert after.stdout == before.stdout, after.stderr


def test_lineage_is_not_captured_again_by_a_task_with_effects(folder):
    result(folder, JOB % ".map(lambda p: print(end='') or p)")
    damage(folder, "lineage/*", flip)
    with pytest.raises(Refusal, match="missing or damaged"):
        traced_lines(folder)


def test_deferred_lineage_is_not_captured_by_a_module_that_was_edited_since(folder):
    (helper := folder / "helper.py").write_text("def key(r):\n    return r[0]\n")
    job = "import helper\n" + JOB.replace("(r[0],", "(helper.key(r),")
    for edit in ("", ".mapValues(lambda v: v * 3)"):
        with stored(folder, job % edit, workers=1):
            pass
    helper.write_text("def key(row):\n    return row[1]\n")
    with pytest.raises(Refusal, match=r"helper\.py has changed"):
        traced_lines(folder)
