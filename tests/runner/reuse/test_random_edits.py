import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.edits import after_edit, rewrite, write_rows

ELEMENTWISE = [
    ".filter(lambda p: p[0] != 'k1')",
    ".filter(lambda p: len(p[0]) > 2)",
    ".filter(lambda p: p[1] > 3)",
    ".filter(lambda p: p[1] != 7 and p[0] < 'k5')",
    ".filter(lambda p: 100 // p[1])",
    ".map(lambda p: (p[0] + 's', p[1]))",
    ".map(lambda p: (p[0][:2], p[1]))",
    ".map(lambda p: (p[0], 1))",
    ".mapValues(lambda v: v * 3)",
    ".mapValues(lambda v: v + 1)",
    ".mapValues(lambda v: v / 10)",
    ".flatMapValues(lambda v: [v] * int(v % 3))",
]
OTHER = "sc.parallelize([('k1', 1), ('k2', 2), ('k3s', 3)])"
KEYED = [
    ".reduceByKey(add)",
    ".reduceByKey(max, 2)",
    ".reduceByKey(lambda a, b: a - b)",
    ".aggregateByKey(1, max, add)",
    ".groupByKey().mapValues(sum)",
    f".join({OTHER}).mapValues(sum)",
    f".fullOuterJoin({OTHER}).mapValues(lambda v: v[0] or 0)",
    ".distinct()",
    ".sortByKey()",
    ".cache()",
]
calls = st.lists(st.sampled_from(ELEMENTWISE), max_size=2)
lines = st.builds("k{} red {}".format, st.integers(0, 44), st.integers(0, 99))
# Each replaces some lines, or none, with others, or none.
places = st.integers(0, 200) | st.just(200)  # the end, for an append
splices = st.tuples(places, st.integers(0, 2), st.lists(lines, max_size=2))
SOURCE = "sc.textFile('rows', 3).map(lambda s: s.split()).map(lambda r: (r[0], int(r[2])))"


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(calls, calls, st.lists(st.sampled_from(KEYED), min_size=1, max_size=2), calls, st.data())
def test_reuse_changes_neither_outputs_nor_lineage(head, middle, keyed, tail, data):
    before = [*head, keyed[0], *middle, *keyed[1:], *tail]
    after = list(before)
    at = data.draw(st.integers(0, len(before)))
    after[at : at + data.draw(st.integers(0, 1))] = data.draw(calls)
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, "rows"), 200)
        after_edit(Path(folder), *(f"{SOURCE}{''.join(c)}.collect()" for c in (before, after)))


@pytest.mark.slow
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(calls, st.sampled_from(KEYED[:4]), calls, st.data())
def test_a_changed_input_changes_them_as_in_a_fresh_run(head, fold, tail, data):
    job = f"{SOURCE}{''.join([*head, fold, *tail])}.collect()"
    newline, ends_line = data.draw(st.sampled_from(["\n", "\r\n"])), data.draw(st.booleans())

    def write(*changes):
        rewrite(files[0], *changes)
        text = files[0].read_text()
        files[0].write_text(text if ends_line else text.rstrip(), newline=newline)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows").mkdir()
        files = [Path(folder, "rows", name) for name in data.draw(st.sampled_from(["a", "ab"]))]
        for seed, file in enumerate(files):
            write_rows(file, 200, seed)
        write()
        changes = data.draw(st.lists(splices, min_size=1, max_size=3))
        after_edit(Path(folder), job, job, lambda: write(*changes))
