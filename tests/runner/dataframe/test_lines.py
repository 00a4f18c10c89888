"""Lines are counted as bytes where they can be, and rows are looked up among others by sorting."""

import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bigdebug.runner.dataframe.lines import Layout
from bigdebug.runner.dataframe.numbering import is_among
from bigdebug.runner.inputs import lines, list_files

NUMBERS = st.lists(st.integers(-3, 3) | st.sampled_from([-(1 << 63), (1 << 63) - 1]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["a,1", "é,2", " b,3", "", " ", "§no", "¢,4"]), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_each_record_has_its_line(texts, end):
    kept = [(n, each) for n, each in enumerate(texts, 1) if each.strip() and each[0] != "§"][1:]
    layout = Layout("csv", {"header": "true", "comment": "§"})
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(lines, "BATCH_BYTES", 16):
        Path(folder, "in.csv").write_bytes("".join(each + end for each in texts).encode())
        (file,) = list_files(folder)
        assert layout.size(file) == len(kept)
        assert list(layout.find(file, range(len(kept))).values()) == kept


@settings(derandomize=True, max_examples=60, deadline=None)
@given(NUMBERS, NUMBERS)
def test_a_number_is_among_others_as_in_a_set(numbers, others):
    found = is_among(np.array(numbers, np.int64), np.array(others, np.int64))
    assert found.tolist() == [each in others for each in numbers]
