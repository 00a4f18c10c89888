"""The versions of a run's input files, which must not change while it runs."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..inputs import check_unchanged
from ..inputs.files import is_remote
from .versions import Version, version_of


class Inputs:
    def __init__(self, digests: dict[str, str], earlier: Iterable[Mapping[str, Version]]) -> None:
        """It fills in `digests`, by URL."""
        self.digests = digests
        self.versions: dict[str, Version] = {}
        self._known: defaultdict[str, list[Version]] = defaultdict(list)
        for versions in earlier:
            for url, version in versions.items():
                self._known[url].append(version)
        self._files: dict[str, Split] = {}
        self._readers: defaultdict[str, set[int]] = defaultdict(set)  # steps
        self._changed: set[str] = set()

    def add(self, step: int, splits: Iterable[Split]) -> None:
        for url, split in {split.url: split for split in splits}.items():
            self._readers[url].add(step)
            if url in self._files:
                continue
            self._files[url] = split
            if is_remote(url):  # an object with no ETag is never taken for the same
                self.digests[url] = split.version or secrets.token_hex()
            else:
                self.versions[url] = version_of(url, self._known[url])
                self.digests[url] = self.versions[url].digest

    def changed_readers(self) -> set[int]:
        """The steps whose files are no longer as they were when they were first added."""
        self._changed.update([url for url in self._files if not self._is_current(url)])
        return {step for url in self._changed for step in self._readers[url]}

    def has_changed(self, split: Split) -> bool:
        return split.url in self._changed

    def _is_current(self, url: str) -> bool:
        try:
            check_unchanged(self._files[url])
        except Refusal:
            return False
        if (old := self.versions.get(url)) and not old.is_settled:
            self.versions[url] = version_of(url, [old])
            return self.versions[url].digest == old.digest
        return True
