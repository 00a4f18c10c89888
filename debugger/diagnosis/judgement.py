"""Which outputs of the run fail, and which expected ones it lacks."""

import functools
from collections import Counter
from dataclasses import dataclass, field

from ...analyzer.deliveries import Delivery
from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.expected import Absent, Expected, describe
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.oracles.verdicts import SAMPLE, Output, Verdicts
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Node
from ..dataflow import scans
from ..dataflow.protocol import Dataflow

CONTROLS = 4


class Misjudged(Refusal):
    """An oracle raised on an output."""


@dataclass
class Judgement:
    judged: int = 0
    failing: Records = field(default_factory=Records)
    examples: dict[Ref, tuple[Check, Output]] = field(default_factory=dict)  # a sample of those
    passing: dict[Ref, Output] = field(default_factory=dict)  # a sample
    columns: list[str] = field(default_factory=list)  # as `by_column` names them
    absent: list[Absent] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    delivered: dict[int, Delivery] = field(default_factory=dict)  # by partition

    @property
    def controls(self) -> list[Ref]:
        """The passing outputs to compare with, where each has too many inputs to take more."""
        return Records.of(*self.passing).sample(CONTROLS)


def judge_outputs(
    dataflow: Dataflow, oracles: Oracles, delivered: Delivery | None = None
) -> Judgement:
    """`delivered` is what the run noted of the outputs, or of one partition of them."""
    found = dataflow.scan(functools.partial(scans.judged, oracles.checks, delivered))
    partitions = {node: verdicts for node, (verdicts, _) in found.items()}
    judgement = Judgement(delivered={node[1]: again for node, (_, again) in found.items() if again})
    for node, verdicts in partitions.items():
        if verdicts.refusal:
            raise Misjudged(verdicts.refusal)
        judgement.judged += verdicts.judged
        judgement.columns = list(dict.fromkeys([*judgement.columns, *verdicts.columns]))
        judgement.passing |= {(*node, each.position): each for each in verdicts.passing}
        for check, outputs in zip(oracles.checks, verdicts.examples, strict=True):
            judgement.examples |= {(*node, each.position): (check, each) for each in outputs}
    if delivered and delivered.names:  # the run noted a frame as a whole
        judgement.delivered = {0: functools.reduce(Delivery.joined, judgement.delivered.values())}
    for index in range(len(oracles.checks)):
        judgement.failing |= Records({node: v.failing[index] for node, v in partitions.items()})
    if oracles.expected:
        _count_rows(oracles.expected, partitions, judgement)
    return judgement


def _count_rows(expected: Expected, partitions: dict[Node, Verdicts], judgement: Judgement) -> None:
    matched: Counter[int] = Counter()
    extra: list[tuple[Ref, int]] = []
    for node, verdicts in partitions.items():
        for position, row in enumerate(verdicts.rows):
            if row >= 0:
                matched[row] += 1
                if matched[row] > len(expected.equal[expected.rows[row].cells]):
                    extra.append(((*node, position), row))
    judgement.failing |= Records.of(*(ref for ref, _ in extra))
    for ref, _ in extra:
        judgement.passing.pop(ref, None)
    for ref, row in extra[:SAMPLE]:
        complaint = f"comes more often than in {expected.name}"
        output = Output(ref[2], describe(expected.rows[row]), None, None, complaint)
        judgement.examples.setdefault(ref, (expected, output))

    if not (matched or expected.key) and (
        stray := max((each.stray for each in partitions.values()), key=len, default=())
    ):
        expected.check_layout(stray)
    strays = set().union(*(verdicts.strays for verdicts in partitions.values()))
    if judgement.judged == len(expected.rows) == 1 and len(expected.rows[0].cells) == 1:
        return  # a lone value has no key: it differs, and is not also absent
    judgement.absent = [
        Absent(expected, index)
        for cells, copies in expected.equal.items()
        if expected.key_in(cells) not in strays
        for index in copies[matched[copies[0]] :]
    ]
    _note_doubts(expected, judgement)


def _note_doubts(expected: Expected, judgement: Judgement) -> None:
    absent = judgement.absent
    is_header_alone = len(expected.rows) == 1 and expected.may_have_heading
    if absent and len(absent) == len(expected.rows) and judgement.examples and not is_header_alone:
        _, output = next(iter(judgement.examples.values()))
        judgement.notes.append(
            f"No output has the key of any row of {expected.name}: compare {output.text} with "
            f"{absent[0].text}. A spreadsheet may have reformatted them."
        )
        return
    doubtful = expected.doubtful
    excused = (each for each in absent if each.index in doubtful)
    judgement.notes += [f"{each.text} is taken for {doubtful[each.index]}." for each in excused]
    judgement.absent = [each for each in absent if each.index not in doubtful]
