"""What `--apply` keeps of the files that it changes, and what it leaves when a write fails."""

import errno
import os

import pytest
from support.diagnosing import stored

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.findings import Finding, Repair, Report
from bigdebug.debugger.repair import apply


@pytest.fixture
def run(tmp_path):
    """With a verified repair of job.py and rates.py."""
    (tmp_path / "rates.py").write_text("RATE = 1\n")
    run = stored(tmp_path, "import rates; sc.range(3).collect()")
    run.save_findings(Report(findings=[Finding("crash", "", repairs=[Repair("", True)])]))
    files = {str(tmp_path / "job.py"): b"short", str(tmp_path / "rates.py"): b"RATE = 1000\n"}
    apply.keep_patch(run, apply.Patch(files, True, ""))
    return run


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir() if each.is_file()}


def fail_at(monkeypatch, calls, error):
    """Those writes, counted from 1, raise the error halfway."""
    real, made = apply._overwrite, []

    def overwrite(path, data):
        made.append(path)
        if len(made) in calls:
            real(path, data[: len(data) // 2])
            raise error
        real(path, data)

    monkeypatch.setattr(apply, "_overwrite", overwrite)


def test_a_file_keeps_its_owner_links_mode_and_attributes(run, tmp_path):
    script = tmp_path / "job.py"
    os.link(script, tmp_path / "linked.py")
    script.chmod(0o750)
    if os.getuid() == 0:
        os.chown(script, 1234, 1234)
    before = script.stat()
    apply.apply_repair(run)
    assert script.stat()[:6] == before[:6]  # the mode, inode, device, links, owner and group
    assert contents(tmp_path) == {
        "job.py": b"short",
        "linked.py": b"short",
        "rates.py": b"RATE = 1000\n",
    }


@pytest.mark.parametrize("call", [1, 2, 3, 4])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_every_file_as_it_was(run, tmp_path, monkeypatch, call, error):
    before = contents(tmp_path)
    fail_at(monkeypatch, [call], error)
    with pytest.raises(Refusal if isinstance(error, OSError) else KeyboardInterrupt):
        apply.apply_repair(run)
    assert contents(tmp_path) == before


def test_a_file_that_cannot_be_put_back_keeps_its_copy(run, tmp_path, monkeypatch):
    original = (tmp_path / "job.py").read_bytes()
    fail_at(monkeypatch, [3, 4], OSError(errno.EIO, "Input/output error"))
    with pytest.raises(Refusal, match=r"its text is in .*job\.py\..*\.orig"):
        apply.apply_repair(run)
    assert [each.read_bytes() for each in tmp_path.glob("*.orig")] == [original]
