from hypothesis import given, settings
from hypothesis import strategies as st

from bigdebug.analyzer.reuse.hunks import hunks

lines = st.lists(st.sampled_from([b"\n", b"a\n", b"ab\n", b"b\n", b"a" * 300 + b"\n"]), max_size=30)


@settings(derandomize=True, database=None, deadline=None)
@given(lines, lines, lines, lines, st.sampled_from([0, 256, 4096]))
def test_the_hunks_turn_the_old_lines_into_the_new(head, removed, added, tail, reach):
    old, new = (b"".join([*head, *middle, *tail]) for middle in (removed, added))
    patched = bytearray(old)
    for was, now in reversed(list(hunks(old, new, reach))):
        assert all(text[-1:] in (b"", b"\n") for text in (old[: was.start], old[was], new[now]))
        patched[was] = new[now]
    assert patched == new


def test_they_hold_only_the_changed_lines_however_far_those_moved_and_among_blank_ones():
    old = [line for n in range(5000) for line in (b"%d\n" % n, b"\n")]
    new = [*old[1000:2000], b"x\n", old[2001], b"y\n", *old[2003:], b"z\n"]
    before, after = b"".join(old), b"".join(new)
    found = [(before[was], after[now]) for was, now in hunks(before, after, 1 << 14)]
    assert found == [
        (b"".join(old[:1000]), b""),
        (b"1000\n", b"x\n"),
        (b"1001\n", b"y\n"),
        (b"", b"z\n"),
    ]
