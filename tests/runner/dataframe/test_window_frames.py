"""Spans of sorted rows, against frames that are listed row by row."""

import random

import numpy as np
import pytest

from bigdebug.runner.dataframe.window_frames import Frame, Frames

# A frame, and whether a row with that key is in the frame of one with this key, if no keys tie.
LISTED = [
    (Frame("rows", None, 0), lambda own, key, distance: distance <= 0),
    (Frame("rows", -2, -2), lambda own, key, distance: -2 <= distance <= 0),
    (Frame("rows", 1, 3), lambda own, key, distance: 0 <= distance <= 3),
    (Frame("rows", -1, None), lambda own, key, distance: distance >= -1),
    (Frame("peers", None, -1), lambda own, key, distance: key < own),
    (Frame("peers", None, 0), lambda own, key, distance: key <= own),
    (Frame("peers", 0, None), lambda own, key, distance: key >= own),
    (Frame("range"), lambda own, key, distance: own - 6 <= key <= own - 3),
]


def frames_of(frame, rows, holds=None):
    """The rows are pairs of a partition and a key."""

    def rank(row):
        return 1 + sum(other[0] == row[0] and other[1] < row[1] for other in rows)

    def ends(row):
        ranks = [rank(e) for e in rows if e[0] == row[0] and holds(row[1], e[1], None)]
        return min(ranks, default=-(2**63)), max(ranks, default=-(2**63))

    places = [(r[0], rank(r), *(ends(r) if frame.unit == "range" else ())) for r in rows]
    return Frames([frame], np.array(places)), list(map(rank, rows))


@pytest.mark.parametrize(("frame", "holds"), LISTED)
@pytest.mark.parametrize("seed", range(10))
def test_spans_hold_the_rows_of_the_frames_both_ways(frame, holds, seed):
    rng = random.Random(seed)
    draw = rng.sample if frame.unit == "rows" else rng.choices
    rows = draw([(partition, key) for partition in (-5, 3, 9) for key in range(15)], k=25)
    frames, ranks = frames_of(frame, rows, holds)
    inside = np.array(
        [
            [p == q and holds(own, key, b - a) for (q, key), b in zip(rows, ranks, strict=True)]
            for (p, own), a in zip(rows, ranks, strict=True)
        ]
    )
    chosen = np.array([rng.random() < 0.2 for _ in rows])
    owners = frames.within(chosen)
    assert (owners >= 0).tolist() == inside[chosen].any(0).tolist()
    assert all(chosen[owner] and inside[owner, at] for at, owner in enumerate(owners) if owner >= 0)
    assert frames.holding(chosen).tolist() == inside[:, chosen].any(1).tolist()
    assert not frames.is_tied.any()


def test_a_frame_that_ends_among_tied_rows_takes_them_all_and_says_so():
    frames, _ = frames_of(Frame("rows", -1, 0), [(0, key) for key in (1, 2, 2, 3, 4)])
    assert frames.is_tied.tolist() == [False, True, True, True, False]
    assert (frames.within(np.arange(5) == 3) >= 0).tolist() == [False, True, True, True, False]


def test_the_running_totals_of_a_million_rows_need_no_pairs():
    count = 1_000_000
    places = np.column_stack([np.zeros(count, np.int64), np.arange(count) + 1])
    frames, half = Frames([Frame("rows", None, 0)], places), np.arange(count) < count // 2
    assert (frames.within(half) >= 0).sum() == count // 2
    assert frames.holding(~half).sum() == count // 2
