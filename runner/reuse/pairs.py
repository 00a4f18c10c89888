"""Joins and orders batches of pairs."""

from collections.abc import Iterable

import numpy as np

from ..lineage.links import NOWHERE, Positions
from ..stages.batches import Batch, Pairs, as_pairs, pick
from ..stages.blocks import unpack


def routed_pairs(blocks: Iterable[bytes]) -> Pairs:
    """Returns what a task routed, in the order that it had before."""
    parcels = [unpack(block)[1] for block in blocks]
    order = np.argsort(np.concatenate([NOWHERE, *(pairs.ranks for pairs in parcels)]))
    return picked([each if each.codes is None else list(each) for each in parcels], order)


def joined(batches: Iterable[Batch]) -> Pairs:
    whole = Pairs([], [])
    for pairs in map(as_pairs, batches):
        whole.keys += pairs.keys
        whole.values += pairs.values
    return whole


def picked(batches: Iterable[Batch], positions: Positions) -> Pairs:
    whole = joined(batches)
    return Pairs(pick(whole.keys, positions), pick(whole.values, positions))
