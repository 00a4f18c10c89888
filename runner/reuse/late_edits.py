"""Applies an edit that was pushed late to a stored result, giving what a fresh run would.

It runs on a worker, as the step would: the driver's libraries may be set up otherwise.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...analyzer.closures import Closure
from ...analyzer.errors import Refusal
from ...analyzer.expressions import ADD, MAX, MIN
from ...analyzer.reuse.functions import FunctionFacts
from ...analyzer.reuse.pushing import VALUE, Late
from ...analyzer.reuse.terms import HELPERS, has_exact_kind
from ...analyzer.steps import Combine
from ..lineage.links import Numbers
from ..stages.batches import objects, pick
from ..stages.blocks import pack_all, unpack, unpack_all
from ..stages.hashing import portable_hashes
from ..stages.operators.shuffle import positions_by_home
from ..stages.running import Running, working
from ..stages.stage import TaskEffects
from .copies import UNLIKE, equal_their_copies, is_exact, survive_copying
from .inspection import Inspection
from .refolding import routed_pairs

Partition = tuple[list[Any], Numbers | None]  # records, and their ranks
_REDUCERS: dict[object, Callable[[Any, Any], Any]] = {ADD: operator.add, MIN: min, MAX: max}


class EditedStep(NamedTuple):
    """The step whose records are wanted."""

    partitions: int
    folds: bool
    reduction: object


class StoredPartition(NamedTuple):
    blocks: list[bytes]
    routed: bool = False  # they are a shuffle's
    ranks: bytes | None = None  # of a summary

    def unpacked(self) -> Partition:
        records = routed_pairs(self.blocks) if self.routed else unpack_all(self.blocks)
        return list(records), unpack(self.ranks) if self.ranks else None


@dataclass(frozen=True)
class LateEdit:
    late: Late
    target: EditedStep
    steps: list[tuple[FunctionFacts, Closure]]  # whose captured values the edit reads
    broadcasts: dict[int, bytes]
    inspection: Inspection

    def __call__(self, stored: list[StoredPartition]) -> tuple[list[list[bytes]], list[str]]:
        """Returns the blocks of each partition, and the rules that `apply_late` gives.

        Raises Refusal.
        """
        with working(Running(-1, 0, self.broadcasts.__getitem__)), self.inspection(TaskEffects()):
            names: dict[str, Any] = {}
            for facts, closure in self.steps:
                names |= facts.bindings(closure.thaw()[0])
            partitions = map(StoredPartition.unpacked, stored)
            parts, rules = apply_late(self.late, self.target, partitions, names)
            return [list(pack_all(records)) for records in parts], rules


def apply_late(
    late: Late, step: EditedStep, stored: Iterable[Partition], names: dict[str, Any]
) -> tuple[list[list[Any]], list[str]]:
    """Returns the step's partitions, and the rules that only the records could decide on.

    Raises Refusal if the stored records fail a condition of some rule.
    """
    conditions = [f"if ({e.term})" if e.kind == "keep" else f"if [{e.term}]" for e in late.events]
    paired = late.key and not step.folds
    result = f"({late.key}, {late.record})" if paired else late.record
    source = f"lambda records: [{result} for x in records {' '.join(conditions)}]"
    apply = eval(source, names | HELPERS)
    if not late.key:
        return [apply(_checked(late, records)) for records, _ in stored], []
    keyed = apply(_checked(late, _in_first_order(stored)))
    keys = list(map(operator.itemgetter(0), keyed))
    if not equal_their_copies(keys):
        raise Refusal("a new key, such as a NaN, does not equal itself")
    records, rule = keyed, "one-to-one key map past shuffle"
    if len(set(keys)) < len(keys):
        merged = _reduced_again(late, step, keyed)
        keys, records, rule = list(merged), list(merged.items()), "merging key map, reduced again"
    column = objects([record for _, record in records] if paired else records)
    homes = (portable_hashes(keys) % step.partitions + 1).astype(
        np.min_scalar_type(step.partitions)
    )
    members = positions_by_home(homes)
    return [column[members.get(at + 1, [])].tolist() for at in range(step.partitions)], [rule]


def _checked(late: Late, records: list[Any]) -> list[Any]:
    if not (has_exact_kind(late.kind) or survive_copying(records)):
        raise Refusal(UNLIKE)
    if late.way[:1] == (Combine,) and late.part(1) != VALUE:
        _require_ints(records)
    if late.exact_keys and not all(is_exact(key) for key, _ in records):
        raise Refusal("the edit might tell apart keys that count as one, as 1 and 1.0 do")
    return records


def _in_first_order(stored: Iterable[Partition]) -> list[Any]:
    everything, ranks = [], []
    for records, own in stored:
        if own is None or len(own) != len(records):
            raise Refusal("the order of its keys was not kept")
        everything += records
        ranks.append(own)
    return pick(everything, np.argsort(np.concatenate(ranks)))


def _reduced_again(late: Late, step: EditedStep, pairs: list[Any]) -> dict[Any, Any]:
    # The fold before the shuffle must be the same one, and not start each key from a zero.
    reduce = _REDUCERS.get(step.reduction) if set(late.reductions) == {step.reduction} else None
    # A sum that is an int had only ints in it. A minimum that is one may have passed over a NaN.
    plain = isinstance(late.kind, tuple) and late.kind[1] in (int, str)
    if not reduce or not (plain or step.reduction == ADD):
        raise Refusal("keys merge, and folding their values in another order might differ")
    if step.reduction == ADD:
        _require_ints(pairs)
    merged: dict[Any, Any] = {}
    for key, value in pairs:
        merged[key] = reduce(merged[key], value) if key in merged else value
    return merged


def _require_ints(pairs: list[Any]) -> None:
    if not set(map(type, map(operator.itemgetter(1), pairs))) <= {int}:
        raise Refusal(
            "its values are not all ints, so another order of arithmetic might change them"
        )
