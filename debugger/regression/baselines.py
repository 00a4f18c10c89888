"""What `--against` names: a git revision or a stored run, and the code that it had."""

import contextlib
import json
import os

from ...analyzer.errors import Refusal
from ...analyzer.sources import CONFIG, SQL, is_config
from ...runner.process.spawning import output_of
from ...runner.script import LARGEST_TEXT
from ...runner.sources import decoded
from ...runner.store.store import Store
from ..options import Baseline

SHORTEST_ID = 4


def baseline(name: str, folder: str, store: Store) -> Baseline:
    """`folder` holds the job's code. Nothing is written, not even git's index."""
    if len(name) >= SHORTEST_ID and any(each.id.startswith(name) for each in store.runs()):
        record = store.open(name).record
        files = {os.path.realpath(p): e for p, e in record.sources.items() if not is_config(p)}
        return Baseline(f"run {record.id}", files, record.id)
    if not (top := _git(folder, "rev-parse", "--show-toplevel")):
        raise Refusal(
            f"--against {name}: no stored run has that id, and {os.path.relpath(folder)} is in no "
            "git repository that git will read. `bigdebug runs` lists the runs."
        )
    root = os.fsdecode(top.rstrip(b"\n"))
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if not commit:
        is_shallow = _git(root, "rev-parse", "--is-shallow-repository") == b"true\n"
        remedy = "`git log --oneline` and `bigdebug runs` list them."
        remedy = "The clone is shallow: try `git fetch --unshallow`." if is_shallow else remedy
        raise Refusal(f"--against {name} is no git revision and no stored run. {remedy}")
    return Baseline(name, _changed_files(root, commit.decode().strip()))


def _changed_files(root: str, commit: str) -> dict[str, str | None]:
    patterns = [f"*{each}" for each in (".py", *SQL, *CONFIG)]
    changed = _git(root, "diff-index", "--name-only", "-z", commit, "--", *patterns) or b""
    new = _git(root, "ls-files", "--others", "--exclude-standard", "-z", "--", *patterns) or b""
    found: dict[str, str | None] = dict.fromkeys(os.path.join(root, each) for each in _names(new))
    for name in _names(changed):
        path, data = os.path.join(root, name), _git(root, "cat-file", "blob", f"{commit}:{name}")
        if data is None:
            found[path] = None
        elif not os.path.islink(path) and len(data) <= LARGEST_TEXT:
            with contextlib.suppress(SyntaxError, ValueError):  # it is data, which stays as it is
                text = decoded(data)
                if not name.endswith(".json") or isinstance(json.loads(data), dict):
                    found[path] = text
    return found


def _names(listed: bytes) -> list[str]:
    return [os.fsdecode(each) for each in listed.split(b"\0") if each]


def _git(folder: str, *words: str) -> bytes | None:
    try:
        return output_of(["git", "-C", folder, "-c", "core.fsmonitor=false", *words])
    except FileNotFoundError:
        raise Refusal("--against needs git for a revision. Install it, or name a run.") from None
