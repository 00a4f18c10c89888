"""Accounts for every record that a run left out or had corrected."""

import contextlib
import itertools
import json
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from pyroaring import BitMap64

from ..analyzer.errors import Refusal
from ..analyzer.search.records import Records, Ref
from ..analyzer.secrets.masker import masker
from ..analyzer.steps import Node
from ..reports.text import counted
from ..runner.inputs.files import file_system
from ..runner.lineage.links import Positions, Whole, distinct
from ..runner.stages.live.answers import ANSWERS, REST
from ..runner.stages.live.channel import ControlChannel
from ..runner.stages.scope import HOPELESS, SKIPPED, Skip
from ..runner.store.folder import RunFolder, writing
from ..runner.store.record import RunRecord
from ..runner.store.tracer import Tracer
from ..runner.urls import is_remote
from .reopen import reopen, stored
from .summary import relative

FILE = "skipped.jsonl"
_NODE = operator.attrgetter("node")
_SIDES: Any = "left", "right"


def account(folder: RunFolder, channel: ControlChannel) -> None:
    """Writes the skipped records to a file beside the run, and notes that say so."""
    record = folder.record
    given = (name for name in channel.names(ANSWERS) if not name.endswith(REST))
    answers = Counter(channel.read(ANSWERS, name).kind for name in given)
    done = [f"corrected {counted(answers['correct'], 'record')}"] if answers["correct"] else []
    done += [f"supplied {counted(answers['fix'], 'fixed function')}"] if answers["fix"] else []
    if done:
        record.notes.append(f"You {' and '.join(done)}. The script and its input are unchanged.")
    if filings := _filings(record, channel):
        folder.save_private("channel", channel)
        path, count = (folder.place / FILE).path, _write(folder, _filed(channel, filings))
        shown = path.removeprefix(f"{record.directory}/")
        record.notes.append(f"Skipped {counted(count, 'record')}, listed in {shown}")
        last = record.actions[-1]
        if not last.finished and sum(crash.count for crash in record.crashes) >= HOPELESS:
            record.notes.append("The job stopped early, with little left but crashes.")
    folder.save_record(record)


def crashed_records(folder: RunFolder) -> dict[int, Records]:
    """Returns them by stage. Without the run's cache, only the first few of each are known."""
    refs: dict[int, list[Ref]] = defaultdict(list)
    for crash in folder.record.crashes:
        known = (each for each in crash.records if each.position is not None)
        refs[crash.stage] += [(*each.node, each.position or 0) for each in known]
    with contextlib.suppress(Refusal):
        channel = folder.load_private("channel")
        for stage, skips in _filed(channel, _filings(folder.record, channel)):
            refs[stage] += [(*skip.node, skip.position) for skip in skips]
    return {stage: Records.of(*each) for stage, each in refs.items() if each}


def _filings(record: RunRecord, channel: ControlChannel) -> dict[str, int]:
    """Returns the stage of each file of skips, but for tasks that were cut off by a stop."""
    reported = {(crash.stage, crash.partition) for crash in record.crashes}
    tasks = {name: tuple(map(int, name.split("-")[:2])) for name in channel.names(SKIPPED)}
    return {name: task[0] for name, task in tasks.items() if task in reported}


def _filed(channel: ControlChannel, filings: dict[str, int]) -> Iterator[tuple[int, list[Skip]]]:
    for name, stage in filings.items():
        yield stage, list(map(Skip._make, channel.read(SKIPPED, name)))


def _write(folder: RunFolder, filed: Iterator[tuple[int, list[Skip]]]) -> int:
    record, path, count = folder.record, (folder.place / FILE).path, 0
    seen: dict[object, BitMap64] = defaultdict(BitMap64)
    with contextlib.ExitStack() as stack:
        deferred = any(stage.deferred for stage in record.stages)
        run = stack.enter_context(reopen(folder)) if deferred else stored(folder, None)
        stack.enter_context(writing(folder.place))
        opener: Any = file_system(path).open if is_remote(path) else open
        file = stack.enter_context(opener(path, "w", encoding="utf-8", errors="backslashreplace"))
        for stage, skips in filed:
            skips = [skip for skip in skips if _is_new(record, skip, seen)]
            for row in _rows(run.tracer, stage, skips):
                print(json.dumps(_masked(row), ensure_ascii=False), file=file)
            count += len(skips)
    return count


def _masked(row: dict[str, object]) -> dict[str, object]:
    return dict(zip(row, masker.mask_fields(list(row.values())), strict=True))


def _is_new(record: RunRecord, skip: Skip, seen: dict[object, BitMap64]) -> bool:
    """Returns whether no earlier action skipped the same record."""
    step, parent = record.steps[skip.step], record.steps[skip.node[0]]
    known = seen[step.call.id, parent.call.id, parent.operator, skip.node[1]]
    is_new = skip.position not in known
    known.add(skip.position)
    return is_new


def _rows(tracer: Tracer, stage: int, skips: list[Skip]) -> Iterator[dict[str, object]]:
    record = tracer.record
    origins: dict[Ref, Ref] = {}
    if record.lineage:
        tracer.capture(stage)
        for node, group in itertools.groupby(sorted(skips, key=_NODE), _NODE):
            positions = distinct(np.array([skip.position for skip in group]))
            origins |= _only_inputs(tracer, stage, node, positions)
    lines = {line.ref: line for line in tracer.lines(stage, Records.of(*origins.values()))}
    for skip in skips:
        line = lines.get(origins.get((*skip.node, skip.position), (-1, 0, 0)))
        call = record.steps[skip.step].call
        yield {
            "source": line and line.source,
            "line": line and line.line,
            "text": line and line.text,
            "at": f"{relative(record, call.file)}:{call.line}",
            "error": skip.error,
            "message": skip.message,
            "record": skip.record,
        }


def _only_inputs(tracer: Tracer, stage: int, node: Node, positions: Positions) -> dict[Ref, Ref]:
    """Returns the input of each of these records that was made of exactly one."""
    found: dict[Ref, Ref] = {}
    pending = [(node, positions, positions)]  # where they have got to, and where they began
    while pending:
        at, now, began = pending.pop()
        if at[0] in tracer.sources:
            pairs = zip(began.tolist(), now.tolist(), strict=True)
            found |= {(*node, first): (*at, last) for first, last in pairs}
            continue
        ways, counts = [], np.zeros(len(now), np.int64)
        for _, parent, link in tracer.edges_into(stage, at):
            if not isinstance(link, Whole):
                parents, children = link.edges(link.backward(distinct(now)))
                order = np.argsort(children, kind="stable")
                low, high = (np.searchsorted(children[order], now, side) for side in _SIDES)
                ways.append((parent, parents[order], low, high > low))
                counts += high - low
        for parent, parents, low, has in ways:
            if (only := has & (counts == 1)).any():
                pending.append((parent, parents[low[only]], began[only]))
    return found
