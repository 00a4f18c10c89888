import subprocess
import sys

import pytest
from support.programs import PATH, Script

from bigdebug.analyzer.steps import Call
from bigdebug.rewriter.program import Program


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("a - 24", "a + 24"),
        ("a + b / 2", "(a + b) / 2"),
        ("(a + b) * 2", "(a + b) / 2"),
        ("a - b * 2", "b * 2 - a"),
        ("a * b + 1", "a * b"),
        ("a / 6", "a / 60"),
        ("a + b", "(a + b) / 60"),
        ("a > 3", "a > 99.5"),
        ("a < b", "a <= b"),
        ("s not in 'x'", "s in 'x'"),
        ("a and b", "a or b"),
        ("a > 1 and b", "a > 1 and not b"),
        ("not a", "a"),
        ("s[0]", "s[1]"),
        ("s[1:]", "s[:1]"),
        ("s[:a]", "s[:a + 1]"),
        ("(a, b)", "(b, a)"),
        ("divmod(a, b)", "divmod(b, a)"),
        ("a * a", "a * b"),
        ("min(a, b)", "max(a, b)"),
        ("s.startswith('1')", "s.endswith('1')"),
        ("s.split(' ')", "s.split()"),
        ("s.split(';')", "s.split(',')"),
        ("s == 'Iowa'", "s == 'Ohio'"),
        ("s + '%Y-%M-%d'", "s + '%Y-%m-%d'"),
        ("s + 'MM/dd/yyyy'", "s + 'dd/MM/yyyy'"),
        ("s * 2", "int(s) * 2"),
        ("s[0]", "s[0].lower()"),
        ("a - b", "abs(a - b)"),
        ("s.upper()", "s"),
        ("a / b", "a / b if b else 0"),
        ("sorted(c for c in s)", "sorted((c for c in s), reverse=True)"),
        ("list(range(a))", "list(range(a + 1))"),
        ("f'{a + 1}'", "f'{a - 1}'"),
    ],
)
def test_the_right_code_is_among_the_edits_and_runs_as_its_text_says(wrong, right):
    template = "def f(a, b, s):\n    return {}  # kept\n"
    script, fixed = Script(template.format(wrong)), Script(template.format(right))
    edits = (
        edit
        for site in script.program.sites()
        for edit in script.program.edits(site, [99.5, "Ohio"])
    )
    edit = next(edit for edit in edits if script.program.patched([edit])[PATH] == fixed.text)
    assert script.call(script.program.edited(edit), "f", 2, 5, "12") == fixed.names["f"](2, 5, "12")


def test_likeliest_edits_come_first():
    script = Script("f = lambda hours: hours - 24")
    edits = list(script.program.edits(script.site("hours - 24")))
    assert (edits[0].kind, edits[0].before, edits[0].after) == ("operator", "-", "+")
    assert [edit.size for edit in edits] == sorted(edit.size for edit in edits)
    assert len(set(edits)) == len(edits)


EVERYTHING = """
    SCALE, SHIFT = 10, 2
    LIMIT = SCALE * 3
    class Rule:
        WEIGHTS = {"a": 2}
        def weigh(self, key, bonus=SHIFT, *, least=1):
            return self.WEIGHTS[key] + bonus - least
    def main():
        step, unread = 4, 5
        def f(x):
            total = 0
            for y in (x, step):
                if y < LIMIT: total += Rule().weigh("a") * y
            return (lambda: total)(), (lambda by=1: x - step * by)()
        return f
    f = main()
"""


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error)


@pytest.mark.slow
def test_every_swapped_edit_does_what_the_patched_script_does():
    script = Script(EVERYTHING)
    tried = 0
    for site in script.program.sites():
        for edit in script.program.edits(site):
            if not edit.swappable or (site.function == "main" and site.kind != "constant"):
                continue
            patched = Script(script.program.patched([edit])[PATH])
            swapped = outcome(script.call, script.program.edited(edit), "f", 29)
            assert swapped == outcome(patched.names["f"], 29), edit
            tried += 1
    assert tried > 300


@pytest.mark.parametrize(
    ("code", "after", "expected"),
    [
        ("10", "= 9,", (12, 25)),
        ("2", "10, 3", (132, 25)),
        ("4", "= 5, 5", (102, 24)),
        ("least=1", "least=2", (66, 25)),
        ('WEIGHTS = {"a": 2}', '"a": 3', (132, 25)),
    ],
)
def test_constants_are_edited_wherever_functions_found_them(code, after, expected):
    script = Script(EVERYTHING)
    variant = script.program.edited(script.edit(code, after, "constant"))
    assert script.call(variant, "f", 29) == expected
    assert script.call(script.program.edited(), "f", 29) == (99, 25)


def test_a_constant_that_passes_through_the_driver_cannot_be_swapped():
    script = Script("LIMIT = 3\nlimits = sorted([LIMIT])\nf = lambda x: x < limits[0]")
    assert script.site("LIMIT = 3") in script.probe("f", 1)[1].data
    edit = script.edit("LIMIT = 3", "LIMIT = 4")
    assert not edit.swappable
    with pytest.raises(ValueError, match="driver"):
        script.program.edited(edit)


CHAIN = """\
out = (sc.textFile(p).map(f).map(g)  # parse
    .join(other)
    .reduceByKey(add)
    .reduceByKey(lambda x, y: x - y)
    .sortByKey())
rows = out \\
    .distinct() \\
    .collect()
"""


@pytest.mark.parametrize(
    ("method", "line", "column", "expected", "swappable"),
    [
        ("map", 1, 22, ".flatMap(f).map(g)", False),
        ("map", 1, 29, ".map(f).flatMap(g)", False),
        ("textFile", 1, 10, "textFile(p).filter(keep).map(f)", False),
        ("join", 2, 5, "    .leftOuterJoin(other)\n", False),
        ("join", 2, 5, "# parse\n    .filter(keep)\n    .join(other)", False),
        ("join", 2, 5, ".join(other)\n    .distinct()\n    .reduceByKey", False),
        ("reduceByKey", 3, 5, ".reduceByKey(max)", False),
        ("reduceByKey", 4, 5, "lambda x, y: x + y)", True),
        ("sortByKey", 5, 5, ".sortByKey(ascending=False))", False),
        ("distinct", 7, 5, "out \\\n    .collect()", False),
        ("collect", 8, 5, "    .filter(keep) \\\n    .collect()", False),
    ],
)
def test_dataflow_edits(method, line, column, expected, swappable):
    program = Program({PATH: CHAIN}, "/jobs")
    call = Call(0, method, PATH, line, column)
    filters = (program.filter_edit(call, "keep", before) for before in (True, False))
    edits = [*program.call_edits(call), *filter(None, filters)]
    texts = {program.patched([edit])[PATH]: edit for edit in edits}
    assert [edit.swappable for text, edit in texts.items() if expected in text] == [swappable]
    assert not any("sc.filter" in text or "collect() \\" in text for text in texts)


def test_a_dropped_call_is_shown_without_the_chain_before_it():
    program = Program({PATH: CHAIN}, "/jobs")
    [drop] = (e for e in program.call_edits(Call(0, "distinct", PATH, 7, 5)) if e.kind == "drop")
    assert program.narrowed(drop).code == "distinct()"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f = lambda x: x + i", "f = lambda x, i=i: x + i"),
        ("f = lambda: i", "f = lambda i=i: i"),
        ("f = lambda *a: i", "f = lambda *a, i=i: i"),
        ("def f(x): return i", "def f(x, i=i): return i"),
        ("def f(\n  x,  # why\n): return i", "def f(\n  x, i=i,  # why\n): return i"),
        ("def f(x=(1), **k): return i", "def f(x=(1), i=i, **k): return i"),
    ],
)
def test_binding_a_loop_variable(before, after):
    script = Script(before)
    function = script.program.locate(script.names["f"].__code__)
    assert script.program.patched([script.program.binding_edit(*function, "i")]) == {PATH: after}


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("f = lambda x: x" + " + 1" * 200, "it is nested over 160 deep"),
        ("try: x - 1\nexcept E : pass", "LibCST would change its layout"),
    ],
    ids=["deep", "inexact"],
)
def test_a_statement_that_libcst_cannot_hold_gets_a_note_and_no_edits(statement, why):
    program = Program({PATH: f"g = lambda y: y - 1\n{statement}\n"}, "/jobs")
    assert {edit.site.line for site in program.sites() for edit in program.edits(site)} == {1}
    assert program.notes == [f"No edits of the code at {PATH}:2 were tried: {why}."]


def test_finding_sites_does_not_import_libcst():
    code = (
        "import sys; from bigdebug.rewriter.program import Program;"
        "sites = Program({'/job.py': 'N = 2\\nf = lambda x: (x - N) * 2'}, '/').sites();"
        "print(len(sites), 'libcst' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "4 False\n"


@pytest.mark.parametrize(
    ("saved", "encoding"),
    [
        ("f = lambda x: x - 1\n", "utf-8"),
        ("\ufefff = lambda é: é + (é - 1)\r\n# é\r\n", "utf-8"),
        ("# \f\u2028\r\nf = lambda x: x - 1", "utf-8"),
        ("# coding: latin-1\n# é\nf = lambda x: x - 1\n", "latin-1"),
    ],
)
def test_a_diff_applies_to_the_bytes_as_saved(tmp_path, saved, encoding):
    path = tmp_path / "my lib" / "job.py"
    path.parent.mkdir()
    path.write_bytes(saved.encode(encoding))
    program = Program({str(path): saved}, tmp_path)
    edit = next(program.edits(next(s for s in program.sites() if s.code.endswith("- 1"))))
    subprocess.run(["patch", "-sp1"], input=program.diff([edit]).encode(), cwd=tmp_path, check=True)
    expected = saved.replace("- 1", "+ 1").encode(encoding)
    assert path.read_bytes() == expected == program.encoded([edit])[str(path)]
