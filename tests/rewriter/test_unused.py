"""Results that nothing reads, and the edits that put them to use."""

import pytest

from bigdebug.rewriter.program import Program

GROWING = """every = None
for b in a:
    if every is None:
        every = b
    else:
        every = every.union(b)
"""


def edited(body):
    program = Program({"/job.py": f"a = load()\n{body}\n"}, "/")
    texts = (program.patched([each.edit])["/job.py"] for each in program.unused_results)
    return [each.removeprefix("a = load()\n").strip() for each in texts]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a.na.drop()\nsave(a)", "a = a.na.drop()\nsave(a)"),
        ("b = a.distinct().limit(3)\nsave(a)", "b = a.distinct().limit(3)\nsave(b)"),
        (
            "b = a\nfor n in names:\n    b = a.drop(n)\nsave(b)",
            "b = a\nfor n in names:\n    b = b.drop(n)\nsave(b)",
        ),
        (
            "def f(s):\n    s.strip()\n    return s",
            "def f(s):\n    s = s.strip()\n    return s",
        ),
        ("b = a.distinct()\nb = tidy(a)", "b = a.distinct()\nb = tidy(b)"),
        (
            "def tidy(x):\n    return x\nb = tidy(a)\nsave(a)",
            "def tidy(x):\n    return x\nb = tidy(a)\nsave(b)",
        ),
        ("output = 1\noutptu = a\nsave(output)", "output = 1\noutput = a\nsave(output)"),
        (GROWING + "save(b)", GROWING + "save(every)"),
    ],
)
def test_an_unused_result_is_put_to_use(written, meant):
    assert edited(written) == [meant]


@pytest.mark.parametrize(
    "body",
    [
        "a.cache()\nsave(a)",
        "a.limit(3).show()\nsave(a)",
        "a.distinct()",
        "b = a.distinct()\nsave(a, b)",
        "def f():\n    a.distinct()\n    return a",  # which would become a local variable
        "for n in names:\n    b = a.drop(n)\n    save(b)",
        GROWING + "save(every, b)",
        "b = a.distinct()\nif n:\n    b = a.limit(3)\nsave(b)",
        "def show():\n    save(b)\nb = a.distinct()\nshow()\nb = a.limit(3)\nshow()",
        "try:\n    b = a.distinct()\n    b = tidy(a)\nfinally:\n    save(b)",
        "while n:\n    b = a.drop(n)\n    if n:\n        break\n    b = tidy(a)\nsave(b)",
        "def keep(x):\n    save(x)\nb = keep(a)\nsave(a)",
        "rows = a.collect()\nsave(a)",
    ],
)
def test_other_calls_are_left_alone(body):
    assert edited(body) == []
