"""Each rule alone: source before, and source after."""

import ast

import pytest
from support.programs import PATH

from bigdebug.analyzer.steps import Call
from bigdebug.rewriter.edits import rules, search
from bigdebug.rewriter.program import Program

FUNCTION = "def f(a, b, s):\n    return {}\n"
SUGGESTED = [99.5, "Ohio", "."]

PAIRS = {
    rules.numbers.other_number: [
        ("a / 6", "a / 60"),
        ("a > 3", "a > 99.5"),
        ("s[0]", "s[-1]"),
        ("2 ** a", "(-2) ** a"),
        ("g(a, strict=True)", "g(a, strict=False)"),
    ],
    rules.strings.other_string: [('s == "Iowa"', 's == "Ohio"'), ("g('%H:%m')", "g('%H:%M')")],
    rules.operators.other_operator: [("a + b * s", "a + b - s"), ("a + b * s", "a + (b - s)")],
    rules.comparisons.other_comparison: [("a < b < s", "a < b <= s"), ("a==b", "a in b")],
    rules.cases.further_case: [
        ("s == 'Iowa'", "s in ('Iowa', 'Ohio')"),
        ("s in ['Iowa',]", "s in ['Iowa', 'Ohio',]"),
    ],
    rules.connectives.other_connective: [
        ("a and b and s", "a or b or s"),
        ("a and b and s", "a and b or s"),
    ],
    rules.siblings.sibling: [("min(a)", "max(a)"), ("s.lower()", "s.upper()")],
    rules.variables.other_variable: [("a * a", "a * b"), ("a.x + a.y", "a.y + a.y")],
    rules.swaps.swap: [("a - b - s", "s - (a - b)"), ("(a + b) / s", "s / (a + b)")],
    rules.drops.drop: [("abs(a - b) * 2", "(a - b) * 2"), ("a or b or s", "a or s")],
    rules.grouping.regroup: [
        ("a + b * s / 2", "(a + b) * s / 2"),
        ("a - b - s", "a - (b - s)"),
        ("(a + b) * s", "a + b * s"),
    ],
    rules.arguments.other_arguments: [
        ("s.split(',', 1)", "s.split(',')"),
        ("s.strip()", 's.strip(".")'),
        ("sorted(c for c in s)", "sorted((c for c in s), reverse=True)"),
    ],
    rules.indices.other_bounds: [("s[1:]", "s[:1]"), ("2 * len(s)", "2 * (len(s) - 1)")],
    rules.guards.guard: [("1 + a / b", "1 + (a / b if b else 0)"), ("a[s]", "a.get(s, 0)")],
    rules.conversions.convert: [("s * 2", "int(s) * 2"), ("(a - b) * 2", "(abs(a - b)) * 2")],
    rules.units.convert_unit: [("a / b.tax_pct", "a / (b.tax_pct / 100)")],
    rules.negations.negate: [("a and (b or s)", "a and (not (b or s))"), ("g(a)", "not g(a)")],
    rules.terms.add_term: [("sum(s)", "sum(s) / len(s)"), ("a[0] * s", "a[0] * (s + b)")],
    rules.methods.other_method: [("a.join(b)", "a.leftOuterJoin(b)")],
    rules.reducers.other_reducer: [("a.fold(0, min)", "a.fold(0, max)")],
    rules.directions.other_direction: [("a.sortBy(g, False)", "a.sortBy(g, True)")],
    rules.steps.other_steps: [
        ("a.filter(g).keys()", "a.keys()"),
        ("a.keys()", "a.keys().distinct()"),
    ],
}


def edited(text):
    """Every text that one edit makes."""
    program = Program({PATH: text}, "/jobs")
    edits = [edit for site in program.sites() for edit in program.edits(site, SUGGESTED)]
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Attribute):
            edits += program.call_edits(Call(0, node.attr, PATH, node.end_lineno, 0))
    return {program.patched([edit])[PATH] for edit in edits}


def test_every_rule_has_an_example():
    assert set(PAIRS) == {*rules.RULES, *rules.CALL_RULES}


@pytest.mark.parametrize(
    ("rule", "before", "after"), [(rule, *pair) for rule in PAIRS for pair in PAIRS[rule]]
)
def test_rule(rule, before, after, monkeypatch):
    for name in ("RULES", "CALL_RULES"):
        monkeypatch.setattr(search, name, [each for each in getattr(rules, name) if each is rule])
    assert FUNCTION.format(after) in edited(FUNCTION.format(before))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("for x in s: a=x", "for x in s: a+=x"),
        ("a += b, s", "a = b, s"),
        ("return (a +  # why\n\t\tb)", "return (abs(a +  # why\n\t\tb))"),
        ("return (  # why\n\t\ta + b\n\t) / s", "return s / (  # why\n\t\ta + b\n\t)"),
        ("return abs(a +\n\t\tb)", "return (a +\n\t\tb)"),
        ("return sorted(\n\t\ts,  # why\n\t)", "return sorted(\n\t\ts, reverse=True,  # why\n\t)"),
        ("return (s  # why\n\t\t.filter(g)\n\t\t.keys())", "return (s  # why\n\t\t.keys())"),
        ("return g('''x\ny''')", "return str(g('''x\ny'''))"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_indentation_and_line_ends_stay(before, after, newline):
    before, after = (
        f"def f(a, b, s):\n\t{body}\n".replace("\n", newline) for body in (before, after)
    )
    assert after in edited(before)


@pytest.mark.parametrize(
    ("wrong", "right"), [("2.54", "25.4"), ("0.03048", "0.3048"), ("4535.9237", "453.59237")]
)
def test_a_number_near_a_unit_is_first_made_that_unit(wrong, right):
    program = Program({PATH: f"f = lambda x: {wrong}"}, "/jobs")
    assert right in [edit.after for edit in program.edits(program.sites()[0]) if edit.size < 2]
