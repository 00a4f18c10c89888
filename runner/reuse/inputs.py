"""The versions of a run's input files, which must not change while it runs."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..inputs import check_unchanged
from ..urls import is_remote
from .versions import Version, version_of


class Inputs:
    def __init__(self, digests: dict[str, str], earlier: Iterable[Mapping[str, Version]]) -> None:
        """`digests` is filled in with each input's digest, by URL."""
        self.digests = digests
        self.versions: dict[str, Version] = {}
        self._known: defaultdict[str, list[Version]] = defaultdict(list)
        for versions in earlier:
            for url, version in versions.items():
                self._known[url].append(version)
        self._files: dict[str, Split] = {}
        self._readers: defaultdict[str, set[int]] = defaultdict(set)  # steps
        self._fresh: set[str] = set()
        self._changed: set[str] = set()

    def add(self, step: int, splits: Iterable[Split]) -> None:
        for url, split in {split.url: split for split in splits}.items():
            self._readers[url].add(step)
            if url in self._files:
                continue
            self._files[url] = split
            self._fresh.add(url)
            if is_remote(url):  # an object with no ETag is never taken for the same
                self.digests[url] = split.version or secrets.token_hex()
            else:
                self.versions[url] = version_of(url, self._known[url])
                self.digests[url] = self.versions[url].digest

    def changed_readers(self, steps: Collection[int] | None = None) -> set[int]:
        """Returns the steps whose files have changed since they were added.

        With `steps`, it looks only at their files, and not at those that were added just now.
        """
        urls = self._files.keys() - self._changed
        if steps is not None:
            urls = {url for url in urls - self._fresh if not self._readers[url].isdisjoint(steps)}
        self._changed.update(url for url in urls if not self._is_current(url))
        self._fresh.clear()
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
