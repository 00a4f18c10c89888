"""What a finding's inputs do not tell: a table from the driver, a doubled key, a skewed one."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ....analyzer.display import show
from ....analyzer.search.records import Records
from ....analyzer.steps import Join, Step
from ....analyzer.verdict import Evidence
from ....rewriter import code
from ....rewriter.probes.recorder import Recorder
from ....runner.store.record import RunRecord
from ...dataflow.driver_tables import Lookup, lookups
from ...dataflow.rdd.flow import RddDataflow
from ...diagnosis.inquiry import Case, Inquiry
from ...summary import relative
from ..hazard import lead_with

NEARLY_UNIQUE = 0.9  # keys for each record of a lookup table
REPLAYED = 200  # inputs of a finding
SKEWED = 0.3  # of a step's records under one key, which also has several times the next one's
TIMES_THE_NEXT = 4
FEWEST_SKEWED = 1000


def note_driver_tables(inquiry: Inquiry, case: Case) -> None:
    if case.sites and not any(site.kind == "captured" for site in case.sites):
        return
    program, recorder, finding = inquiry.program, Recorder(), case.finding
    if not any(site.kind == "captured" for site in program.sites()):
        return
    found: list[Lookup] = []
    with program.probed(recorder) as variant:
        for ref in (case.culprits or case.inputs).sample(8):
            inputs = case.inputs if len(case.inputs) <= 3 and case.reproduced else Records.of(ref)
            case.dataflow.trial(inputs, variant)
            found += lookups(program, recorder.take())
    for lookup in sorted(found, key=lambda each: not each.doubt)[:1]:
        words = f"{lookup.words}; {lookup.doubt}" if lookup.doubt else lookup.words
        finding.notes.append(f"{words}. {lookup.entry.origin(program)} No trace goes further.")
        if lookup.doubt:
            entering = program.operation(lookup.entry.definition, 1.0, [words])
            raiser = finding.operations[:1] if finding.kind == "crash" else []
            lead_with(finding, [*raiser, entering])
            inquiry.observe(finding, Evidence.SUSPECT_TABLE)


def note_doubled_keys(inquiry: Inquiry, case: Case, dataflow: RddDataflow) -> None:
    """Where the failure needs two records of a table whose other keys are unique."""
    joins = [s for s in dataflow.run.plan.upto(dataflow.step) if isinstance(s.operator, Join)]
    if not (joins and case.reproduced and 2 < len(case.inputs) <= REPLAYED):
        return
    replay = dataflow.run.replay(dataflow.stage, case.inputs, dataflow.step)
    for join in (each for each in joins if each.call.method.endswith("oin")):
        for side, facing in join.parents, join.parents[::-1]:
            met = {pair[0] for pair in replay.at(facing).values()}
            counts = Counter(pair[0] for pair in replay.at(side).values() if pair[0] in met)
            for key, count in counts.most_common(1):
                if count > 1 and _is_lookup(dataflow, side):
                    refs = [ref for ref, pair in replay.at(side).items() if pair[0] == key]
                    lines = replay.in_run(replay.backward(Records.of(*refs)).inputs)
                    _note_doubled(inquiry, case, join, key, lines)
                    return


def _is_lookup(dataflow: RddDataflow, side: int) -> bool:
    sizes = dataflow.run.scan(dataflow.stage, _keys_and_records, side).values()
    keys, records = (sum(each) for each in zip(*sizes, strict=True))
    return bool(keys >= NEARLY_UNIQUE * (records - 1))


def _keys_and_records(_: int, pairs: Iterator[Any]) -> tuple[int, int]:
    keys = [pair[0] for pair in itertools.islice(pairs, 50_000)]
    return len(set(keys)), len(keys)


def _note_doubled(inquiry: Inquiry, case: Case, join: Step, key: Any, lines: Records) -> None:
    program, finding = inquiry.program, case.finding
    doubles = {(each.source, each.line) for each in case.dataflow.describe(lines).values()}
    for each in finding.inputs:
        each.role = "culprit" if (each.source, each.line) in doubles else "witness"
    places = " and ".join(f"{source}:{line}" for source, line in sorted(doubles))
    finding.notes.append(
        f"The key {show(key, 80)} is in {places}, though that side's other keys are unique. "
        f"So {code.place(program, join.call)} multiplies every record that it matches."
    )
    inquiry.observe(finding, Evidence.DUPLICATE_KEY)
    lead_with(finding, [program.operation(s, 1.0) for s in code.method_site(program, join.call)])


def skewed_keys(record: RunRecord) -> Iterator[str]:
    """Only where every value of a key goes to one task: a reducer combines them beforehand."""
    noted = set()
    for step in record.steps:
        if step.operator in ("Group", "Join") and step.call.method not in ("cartesian", "zip"):
            total = sum(sum(record.steps[each].counts.values()) for each in step.parents)
            (key, most), (_, second), *_ = [*step.largest_keys, ("", 0), ("", 0)]
            where = f"{step.call.method} at {relative(record, step.call.file)}:{step.call.line}"
            is_skewed = most >= max(FEWEST_SKEWED, SKEWED * total, TIMES_THE_NEXT * second)
            if is_skewed and second and where not in noted:
                noted.add(where)
                yield (
                    f"Skew, which costs time but is no fault: the key {key} has {most:,} of the "
                    f"{total:,} records of {where}, and the next largest has {second:,}."
                )
