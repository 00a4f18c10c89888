"""Code that was left out is proposed, and tidy edits rank above those that bend the code."""

import pytest

from bigdebug.rewriter.program import Program


def smells(text, suggested=()):
    """By the edited text."""
    program = Program({"/job/job.py": text}, "/job")
    edits = (edit for site in program.sites() for edit in program.edits(site, suggested))
    return {program.patched([edit])["/job/job.py"]: program.smell(edit) for edit in edits}


@pytest.mark.parametrize(
    ("faulty", "right"),
    [
        ("f = lambda a, b: a + a", "f = lambda a, b: a + b"),
        ("f = lambda a, b: (a[0] + b[0], a[1])", "f = lambda a, b: (a[0] + b[0], a[1] + b[1])"),
        ("f = lambda a, b: a[0] + b[1]", "f = lambda a, b: a[0] + b[0]"),
        ("f = lambda price, count: price", "f = lambda price, count: price * count"),
        ("f = lambda s: s[0]", "f = lambda s: s[0] / s[1]"),
        ("RATE = 3\nf = lambda x: x", "RATE = 3\nf = lambda x: x * RATE"),
        ("def g(x): return x\nf = lambda y: y", "def g(x): return x\nf = lambda y: g(y)"),
    ],
)
def test_undoing_a_fault_tidies_the_code(faulty, right):
    assert smells(faulty)[right] < 0


@pytest.mark.parametrize("bent", ["price", "price * price"])
def test_ignoring_a_value_is_a_smell(bent):
    assert smells("f = lambda price, count: price * count")[f"f = lambda price, count: {bent}"] > 1


def test_strings_are_repaired_from_the_words_of_the_input():
    assert "f = lambda x: x == 'Texas'" in smells("f = lambda x: x == 'Texs'", [*"abcde", "Texas"])
    assert "f = lambda x: x.strip('.;')" in smells("f = lambda x: x.strip('.')", ["word", ";"])


@pytest.mark.parametrize(
    ("faulty", "right"),
    [
        ("f = lambda x: x - 32 * 5 / 9", "f = lambda x: (x - 32) * 5 / 9"),
        ("f = lambda x: x * 9 / 5", "f = lambda x: x * 5 / 9"),
        ("f = lambda a, b: a[1] + 1", "f = lambda a, b: a[1] + b[1]"),
        ("f = lambda xs: sum(xs)", "f = lambda xs: sum(xs) / len(xs)"),
        ("f = lambda tax_pct: 1 + tax_pct", "f = lambda tax_pct: 1 + tax_pct / 100"),
        ("f = lambda word: word.lower()", 'f = lambda word: word.strip(".,").lower()'),
        ("f = lambda x, y: abs(x)", "f = lambda x, y: y"),
    ],
)
def test_a_common_fault_can_be_undone(faulty, right):
    assert right in smells(faulty, ["word", ".", ","])


def test_a_reducer_is_expected_to_add():
    job = "rdd.reduceByKey(lambda a, b: a[0] {} b[0])"
    assert smells(job.format("*"))[job.format("+")] < 0
    assert smells("f = lambda a, b: a[0] * b[0]")["f = lambda a, b: a[0] + b[0]"] == 0


def test_a_reducer_gains_only_by_reading_its_other_value():
    job = "rdd.reduceByKey(lambda a, b: (a[0] + {}, a[1] + b[1]))"
    found = smells(job.format("a[0]"))
    assert found[job.format("b[0]")] < -1 and found[job.format("a[-1]")] >= 0


def test_swapping_the_names_of_an_unpacking_reads_none_of_them():
    job = "def f(row):\n    {} = row\n    return price * price"
    assert smells(job.format("count, price"))[job.format("price, count")] == 0


def test_minus_zero_is_one_number():
    found = smells("f = lambda text: text[:-0]")
    assert "f = lambda text: text[:-1]" in found and not any("--1" in each for each in found)
