import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bigdebug.analyzer.delimited import Dialect, is_header, misread

SPARK = Dialect(",", '"', "\\")
ROWS = [f"u{n},{['north', 'south'][n % 2]},{n * 7}" for n in range(30)]


@given(st.lists(st.text('a,"\n \\', max_size=5), min_size=2, max_size=4))
def test_fields_are_those_that_python_wrote(fields):
    csv.writer(written := io.StringIO(), lineterminator="\n").writerow(fields)
    found = Dialect(",").fields(written.getvalue()[:-1])
    assert [next(csv.reader([each or '""']))[0] for each in found] == fields


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["user,region,amount", *ROWS], True),
        (['"user","region","amount"', *ROWS], True),
        (["user;region;amount", *(each.replace(",", ";") for each in ROWS)], True),
        (["amount", "1.5", "2", "7"], True),
        (["colour,size", *["red,small", "blue,large"] * 8], True),
        (ROWS, False),
        (["ann,north,NA", *ROWS], False),
        (["ann,bob", "cy,di", "ed,flo", "gus,hal"], False),
        (["Chapter one", "It was 1984, and cold.", "Nobody came."], False),
        (["apple", "pear", "plum"], False),
        (["user,region,amount"], False),
        ([], False),
    ],
)
def test_a_header_is_told_from_a_record(lines, expected):
    assert is_header(lines) == expected


@pytest.mark.parametrize(
    ("added", "options", "lines"),
    [
        (['u,"two', 'lines",1'], {"multiLine": "true"}, [31, 32]),
        (['u,"a ""b"", c",1'], {"escape": '"'}, [31]),
        (['u,"a ""b""', 'c",1'], {"multiLine": "true", "escape": '"'}, [31, 32]),
    ],
)
def test_a_misread_record_names_the_options_that_it_needs(added, options, lines):
    [found] = misread([*ROWS, *added, *ROWS], SPARK, 3, False)
    assert (found.options, list(found.lines)) == (options, lines)


@pytest.mark.parametrize(
    "added", ['u,"a, b",1', r'u,"a \"b\", c",1', 'u,5" nail,1', 'u,"never closed,1', "u,short", ""]
)
def test_a_record_that_no_option_would_mend_is_not_misread(added):
    assert list(misread([*ROWS, added, *ROWS], SPARK, 3, False)) == []


def test_another_separator_is_found_despite_decimal_commas():
    lines = [f"u{n};north;{n},5" for n in range(30)]
    assert [each.options for each in misread(lines, SPARK, 3, False)] == [{"sep": ";"}]
    assert list(misread(lines, Dialect(";"), 3, False)) == []


def test_a_reader_of_several_lines_needs_no_more():
    assert list(misread([*ROWS, 'u,"two', 'lines",1'], SPARK, 3, True)) == []
