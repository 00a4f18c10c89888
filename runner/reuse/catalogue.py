"""What a run leaves for later ones, in its private cache."""

import contextlib
import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...analyzer.errors import Refusal
from ...analyzer.plan import Plan
from ...analyzer.reuse.outline import Outline
from ..stages.blocks import pack
from ..stages.stage import Summary, TaskReport
from ..store.blocks import BlockStore, read_blocks, write_blocks
from ..store.store import RunFolder, Store
from .baseline import Baseline
from .contents import Content
from .late_edits import StoredPartition
from .versions import Version

NAME = "reuse"
VERSION = 9  # of whatever decides a stage's results or the layout of its blocks
RECENT = 8  # runs that are searched, besides those that they drew on


@dataclass(frozen=True)
class KeptTask:
    steps: tuple[int, ...]  # of its stage
    report: TaskReport
    checkpoint: bool = False  # it stands for the task as it was part of the way through

    def fold_path(self, blocks: BlockStore) -> str:
        path = blocks.task_path(self.report.stage, self.report.partition)
        return f"{path}-checkpoint" if self.checkpoint else path


@dataclass(frozen=True)
class KeptResult:
    """All the records of a step."""

    step: int
    records: int
    stage: int | None  # whose blocks hold them; None for a summary
    routed: bool  # those blocks are a shuffle's
    seconds: float  # of its own stage's tasks
    seconds_before: float  # of the stages before


@dataclass
class Catalogue:
    version: int = VERSION
    script: str = ""
    baseline: Baseline = field(default_factory=Baseline)
    inputs: dict[str, Version] = field(default_factory=dict)  # the local ones
    outline: Outline = field(default_factory=Outline)
    repeatable: set[int] = field(default_factory=set)  # stages that would give the same again
    is_steady: bool = True  # neither its baseline, nor an input, nor a worker's state changed
    tasks: dict[str, KeptTask] = field(default_factory=dict)  # by fingerprint
    # The same, whatever their routing: a longer file has more splits, and so more buckets.
    folds: dict[str, KeptTask] = field(default_factory=dict)
    # The folds whose lines were copied, by the fingerprint of their steps. Some skipped records.
    copied: dict[str, list[tuple[Content, KeptTask]]] = field(default_factory=dict)
    results: list[KeptResult] = field(default_factory=list)
    counts: dict[int, int] = field(default_factory=dict)  # of the steps that ran whole
    contents: list[Content] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)  # the runs that it drew on


@dataclass(eq=False)
class EarlierRun:
    folder: RunFolder
    catalogue: Catalogue

    @property
    def blocks(self) -> BlockStore:
        return BlockStore(self.folder.private)

    @functools.cached_property
    def plan(self) -> Plan:
        plan: Plan = self.folder.load_private("plan")[0]
        return plan

    def dropped_none(self, step: int) -> bool:
        counts = self.catalogue.counts
        return step in counts and counts[step] == counts.get(
            self.catalogue.outline[step].parents[0]
        )

    def read(self, result: KeptResult) -> Iterator[StoredPartition]:
        """Raises Damaged."""
        for partition in range(self.catalogue.outline[result.step].partitions):
            if result.stage is None:
                ranks, *blocks = read_blocks(_summary_path(self.folder, result.step), partition)
                yield StoredPartition(blocks, ranks=ranks)
            else:
                path = self.blocks.task_path(result.stage, partition)
                yield StoredPartition(list(read_blocks(path)), result.routed)


def earlier_runs(store: Store, only: RunFolder | None = None) -> list[EarlierRun]:
    """Returns the latest runs or `only` one, and the runs that they drew on. Newest first."""
    folders = store.runs()[::-1]
    chosen = {folder.id for folder in ([only] if only else folders[:RECENT])}
    wanted, found = set(chosen), []
    for folder in folders:
        if folder.id in wanted and (run := opened(folder)):
            found.append(run)
            if folder.id in chosen:
                wanted.update(run.catalogue.bases)
    return found


def opened(folder: RunFolder) -> EarlierRun | None:
    """Opens an earlier run, or returns None if its cache is gone or cannot be trusted."""
    with contextlib.suppress(Refusal, OSError):
        used = folder.private.stat()
        catalogue = folder.load_private(NAME)
        # Looking is not using: the store evicts the caches that were used longest ago.
        os.utime(folder.private, ns=(used.st_atime_ns, used.st_mtime_ns))
        if catalogue.version == VERSION:
            return EarlierRun(folder, catalogue)
    return None


def save_summary(folder: RunFolder, step: int, partitions: list[Summary]) -> None:
    blocks = (
        (partition, block)
        for partition, summary in enumerate(partitions)
        for block in (pack(summary.ranks), *summary.blocks)
    )
    write_blocks(_summary_path(folder, step), blocks)


def _summary_path(folder: RunFolder, step: int) -> str:
    return str(folder.private / f"summary-{step}")
