"""`--apply`: the only code that changes a user's files."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...analyzer.cells import cell_of
from ...analyzer.errors import Refusal
from ...runner.ipynb import with_cell
from ...runner.sources import decoded, exists, is_own_file, read_source

if TYPE_CHECKING:
    from ...runner.store.folder import RunFolder

_NAME = "repair"


@dataclass(frozen=True)
class Patch:
    files: dict[str, bytes]  # as they are to be
    verified: bool
    effect: str
    originals: Mapping[str, str] | None = None  # as they are, if the run does not have them


def keep_patch(folder: "RunFolder", patch: Patch) -> None:
    folder.save_private(_NAME, patch)


def apply_repair(folder: "RunFolder", confirm: Callable[[str], bool] | None = None) -> list[str]:
    """Writes the best repair of the run's latest diagnosis, and returns the files that changed."""
    report = folder.findings
    if not report or not any(finding.repairs for finding in report.findings):
        raise Refusal("--apply changed nothing: there is no repair to write.")
    patch: Patch = folder.load_private(_NAME)
    question = f"The repair is unverified: {patch.effect}. Apply it?"
    if not patch.verified and not (confirm and confirm(question)):
        raise Refusal(
            "--apply changed nothing: the repair is unverified. "
            "To take it anyway, give its diff from --json to `patch -p1`."
        )
    originals = patch.originals or folder.record.sources
    for path in patch.files:
        name, (file, _) = os.path.relpath(path), cell_of(path) or (path, 0)
        if exists(path) and not (os.path.isfile(file) and is_own_file(file, "", ())):
            raise Refusal(
                f"--apply changed nothing: {name} is an installed or packed copy. "
                "Make the repair in its source."
            )
        if not exists(path) or read_source(path) != originals[path]:
            raise Refusal(
                f"--apply changed nothing: {name} has changed since the run. Debug it again."
            )
        if not os.access(file, os.W_OK):
            raise Refusal(f"--apply changed nothing: {name} is read-only.")
    _rewrite({os.path.realpath(path): data for path, data in _whole_files(patch.files).items()})
    return list(patch.files)


def _whole_files(sources: dict[str, bytes]) -> dict[str, bytes]:
    """Puts each cell into its notebook."""
    files: dict[str, bytes] = {}
    for path, data in sources.items():
        if cell := cell_of(path):
            path, number = cell
            notebook = files.get(path) or Path(path).read_bytes()
            data = with_cell(notebook, number, decoded(data), os.path.relpath(path))
        files[path] = data
    return files


def unused_folder(path: str) -> str:
    """The absolute path of a folder that is empty or does not yet exist."""
    if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
        raise Refusal(
            f"--reproducer {path} already exists, and is kept. Name a new or empty folder."
        )
    return os.path.abspath(path)


def _rewrite(files: dict[str, bytes]) -> None:
    """Writes in place, which keeps each file's owner, links, mode and extended attributes.

    The originals are first copied beside them, so that even a power cut loses nothing.
    """
    copies: dict[str, Path] = {}
    begun = []
    try:
        for path in files:
            copies[path] = _new_file_beside(path)
            _overwrite(copies[path], Path(path).read_bytes())
        for path, data in files.items():
            begun.append(path)
            _overwrite(Path(path), data)
    except BaseException as error:
        _restore({each: copies.pop(each) for each in begun})
        if isinstance(error, OSError):
            problem = f"cannot write {path}: {error.strerror}"
            raise Refusal(f"--apply changed nothing: {problem}.") from None
        raise
    finally:
        for copy in copies.values():
            copy.unlink()


def _restore(copies: dict[str, Path]) -> None:
    """A copy is removed only once its file is as it was."""
    kept = []
    for path, copy in copies.items():
        try:
            if Path(path).read_bytes() != (original := copy.read_bytes()):
                _overwrite(Path(path), original)
            copy.unlink()
        except OSError as error:
            kept.append(f"{path} cannot be put back ({error.strerror}): its text is in {copy}")
    if kept:
        raise Refusal(f"--apply failed part of the way, and {'; '.join(kept)}.") from None


def _new_file_beside(path: str) -> Path:
    folder, name = os.path.split(path)
    descriptor, new = tempfile.mkstemp(".orig", f"{name}.", folder)
    os.close(descriptor)
    return Path(new)


def _overwrite(path: Path, data: bytes) -> None:
    """Truncates last, so that the old text's room on the disk is there to put it back."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
