"""What a stored run gave, and how the input has changed since."""

import os
from typing import NamedTuple

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ...runner.effects.overlay import original
from ...runner.inputs.files import is_same_file
from ...runner.store.folder import RunFolder
from ..dataflow.recorded import has_frames

LISTED = 5


class InputChanges(NamedTuple):
    new: list[Split]
    changed: list[Split]
    gone: list[Split]

    @property
    def words(self) -> str:
        named = zip(("New", "Changed", "No longer read"), self, strict=True)
        said = (f"{what}: {_listed(files)}." for what, files in named if files)
        return " ".join(said) or "The input files are the same."


def input_changes(then: RunFolder, now: RunFolder) -> InputChanges:
    old, new = input_files(then), input_files(now)
    return InputChanges(
        [each for url, each in new.items() if url not in old],
        [each for url, each in new.items() if url in old and not is_same_file(old[url], each)],
        [each for url, each in old.items() if url not in new],
    )


def input_files(folder: RunFolder) -> dict[str, Split]:
    """Returns the files that it, and the runs behind it, read and did not write, by real path."""
    record = folder.record
    files = [each for step in record.steps for each in step.splits]
    if has_frames(record):
        recording = folder.load_private("frames")
        read = (e for term, e in recording.origins.items() if term not in recording.hand_offs)
        files += [each for origin in read for each in origin.files.values()]
    return {
        os.path.realpath(e.url) if e.url[0] == "/" else e.url: e
        for e in files
        if original(e.url) == e.url
    }


def require_same_inputs(name: str, changes: InputChanges) -> None:
    if changes.changed or any(not os.path.exists(each.url) for each in changes.gone):
        raise Refusal(
            f"--against {name}: its outputs were not kept, and it cannot be computed again. "
            f"{changes.words} Give a git revision, or the right outputs with --expected."
        )


def _listed(files: list[Split]) -> str:
    more = [f"and {len(files) - LISTED:,} more"] * (len(files) > LISTED)
    return ", ".join([*(each.name for each in files[:LISTED]), *more])
