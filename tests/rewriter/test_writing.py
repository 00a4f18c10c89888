"""Replacements get the parentheses that they need, and the text around them stays."""

import ast
from pathlib import Path

import pytest

import corpus
from bigdebug.rewriter.sites import Module
from bigdebug.rewriter.source import spliced


def span_of(module, code):
    nodes = (node for node in ast.walk(module.tree) if isinstance(node, ast.expr))
    return next(module.span(node) for node in nodes if module.code(node) == code)


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("x * 2", "a + b", "(a + b) * 2"),
        ("x + 2", "a + b", "a + b + 2"),
        ("2 - x", "a + b", "2 - (a + b)"),
        ("(x) * 2", "a + b", "(a + b) * 2"),
        ("x * 2", "(a + b)", "(a + b) * 2"),
        ("x ** 2", "-a", "(-a) ** 2"),
        ("x ** 2", "3", "3 ** 2"),
        ("x & c", "a | b", "(a | b) & c"),
        ("x | c", "a & b", "a & b | c"),
        ("x & c", "a > 1", "(a > 1) & c"),
        ("~x", "a.isNull()", "~a.isNull()"),
        ("x.alias('é')", "~a", "(~a).alias('é')"),
        ("x.real", "1", "(1).real"),
        ("f(x, k=1)", "a if b else c", "f(a if b else c, k=1)"),
        ("f(x)", "a, b", "f((a, b))"),
        ("y = x", "a, b", "y = a, b"),
        ("y = x", "a +\n b", "y = (a +\n b)"),
        ("y = x", "f(a,\n b)", "y = f(a,\n b)"),
        ("f'{x}'", "lambda: a", "f'{(lambda: a)}'"),
        ("y = (  # why\r\n  x\r\n)\r\n", "a or b", "y = (  # why\r\n  a or b\r\n)\r\n"),
        ("y = x" + " + 1" * 200, "a * b", "y = (a * b)" + " + 1" * 200),
    ],
)
def test_replace(before, code, after):
    module = Module("job.py", before)
    assert spliced(before, [module.replace(span_of(module, "x"), code)]) == after


def test_a_replacement_does_not_run_into_a_keyword():
    module = Module("job.py", "def f(): return-x")
    assert spliced(module.text, [module.replace(span_of(module, "-x"), "y")]) == "def f(): return y"


@pytest.mark.parametrize(
    ("text", "code", "operand"),
    [
        ("y = f(a).b", "f(a).b", "f(a).b"),
        ("y = (a + b) * 2", "a + b", "(a + b)"),
        ("y = ~a", "~a", "(~a)"),
        ("y = 1", "1", "(1)"),
        ("y = (a, b)", "(a, b)", "(a, b)"),
        ("y = (a), (b)", "(a), (b)", "((a), (b))"),
        ("y = (a\n  .b())", "a\n  .b()", "a\n  .b()"),
    ],
)
def test_a_call_is_added_to_an_expression(text, code, operand):
    module = Module("job.py", text)
    patched = spliced(module.text, module.followed_by(span_of(module, code), "m()"))
    assert f"{operand}.m()" in patched


def test_libcst_and_python_agree_on_the_span_of_every_site():
    paths = list(Path(corpus.__file__).parent.glob("[f-m]*/job.py"))
    assert paths
    for path in paths:
        module = Module(str(path), path.read_text("utf-8"))
        assert module.nodes
        for site in module.nodes:
            assert module.syntax(site.line).at(module.extent(site)), site
