import sys
import textwrap
import time
from types import ModuleType

import pytest

from bigdebug.analyzer.reuse.fingerprints import Fingerprinter
from bigdebug.analyzer.reuse.libraries import Doubt

FINGERPRINTER = Fingerprinter(lambda name: name != "job" and not name.startswith("namedtuple_"))


@pytest.fixture
def fingerprint(monkeypatch):
    def of(source):
        module = ModuleType("job")
        monkeypatch.setitem(sys.modules, "job", module)
        exec(textwrap.dedent(source), vars(module))
        return FINGERPRINTER.of(module.f)

    return of


def test_layout_comments_and_docstrings_do_not_count(fingerprint):
    plain = "def f(x):\n    y = x + 1\n    return y * 2"
    adorned = '\n\ndef f(x):\n    "Doubles."\n    # one more\n    y = (x\n + 1)\n    return y*2'
    assert fingerprint(plain) == fingerprint(adorned)


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda x: x + %s",
        "f = lambda x, n=%s: x + n",
        "TABLE = {'a': [%s]}\nf = lambda x: TABLE[x]",
        "def g(x): return x and g(x - %s)\nf = lambda x: [g(y) for y in x]",
        "f = (lambda n: lambda x: x + n)(%s)",
        "class A:\n  @property\n  def p(self): return %s\nclass B(A): pass\nf = lambda x: B().p",
        "class A:\n  def m(self, x): return x + self.n\na = A(); a.n = %s; f = a.m",
        "import functools\n@functools.lru_cache\ndef g(x): return %s\nf = lambda x: g(x)",
        "import functools, operator\nf = functools.partial(operator.add, %s)",
        "import dataclasses\n@dataclasses.dataclass\nclass f:\n  n: int = %s",
        "import enum\nclass f(enum.Enum):\n  A = %s",
        "import collections\nf = collections.namedtuple('P', 'a b%s')",
        "import dataclasses\n@dataclasses.dataclass\nclass f:\n  n: (0, int, float)[%s]",
        "def g%s(): pass\ngs = [each for n, each in globals().items() if n[0] == 'g']\n"
        "f = lambda x: gs[0].__name__",
        "def g(): '%s'\nf = lambda x: g.__doc__",
        "class Scaled:\n  def __call__(self, x): return self.k * self.__wrapped__(x)\n"
        "f = Scaled(); f.__wrapped__ = abs; f.k = %s",
        "import re\nf = re.compile('%s').match",
        "import numpy\nw = numpy.array([%s])\nf = lambda x: w @ x",
    ],
)
def test_all_that_a_function_reaches_counts(fingerprint, source):
    assert fingerprint(source % 1) == fingerprint(source % 1) != fingerprint(source % 2)


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("f = lambda x: open(x).read()", "files"),
        ("f = open", "files"),
        ("def g(x): print(x)\nf = lambda x: g(x)", "prints"),
        ("import time\nf = lambda x: time.time()", "clock"),
        ("from datetime import date\nf = lambda x: date.today()", "clock"),
        ("from datetime import date\nf = lambda x, clock=date.today: clock()", "clock"),
        ("f = lambda array: array.tofile('out')", "files"),
        ("from random import random\nf = lambda x: random()", "chance"),
        ("def f(x):\n  import random\n  return random.random()", "chance"),
        ("import numpy as np\nf = lambda x: np.random.rand()", "chance"),
        ("from os import environ\nf = lambda x: environ[x]", "uses os"),
        ("import logging\nlog = logging.getLogger()\nf = lambda x: log.info(x)", "uses logging"),
        ("from pathlib import Path\np = Path('a')\nf = lambda x: p.read_text()", "uses pathlib"),
        ("import sys\nout = sys.__stderr__\nf = lambda x: out.write(x)", "."),
        ("BAD = ('bad', 0)\nf = lambda x: x is not BAD", "with `is`"),
        ("def f(x):\n  global n\n  n = x", "global"),
    ],
)
def test_effects_and_outside_state_raise_a_doubt(fingerprint, source, why):
    with pytest.raises(Doubt, match=why):
        fingerprint(source)


@pytest.mark.parametrize(
    ("body", "mutates"),
    [
        ("x.append(1)", True),
        ("x[0] = 1", True),
        ("SEEN.add(x)", True),
        ("y = x; y.sort()", True),
        ("x += [1]", True),
        ("y = SEEN; y |= {x}", True),
        ("y = x if x else []; y.append(1)", True),
        ("y = 0; y += x; return y", False),
        ("out = []; out.append(x); return out", False),
        ("d = {}; d[x] = 1; return d", False),
    ],
)
def test_mutation_of_what_it_did_not_make_is_noted(fingerprint, body, mutates):
    assert fingerprint(f"SEEN = set()\ndef f(x): {body}").mutates == mutates


@pytest.mark.parametrize(
    ("body", "lazy"),
    [
        ("return map(int, x.split())", True),
        ("return x[0], (y for y in list(x))", True),
        ("rows = csv.reader([x]); return list(rows), list(rows)", True),
        ("yield x", True),
        ("return dict(zip(x, map(int, x.split())))", False),
        ("a, b = map(int, x); return sum(y for y in x), [y for y in reversed(x)]", False),
    ],
)
def test_an_iterator_counts_unless_it_is_read_at_once(fingerprint, body, lazy):
    assert fingerprint(f"import csv\ndef f(x): {body}").lazy == lazy


def test_the_time_zone_counts_where_dates_are_used(fingerprint, monkeypatch):
    source = "from datetime import datetime\nf = lambda x: datetime.fromtimestamp(x)"
    here = fingerprint(source)
    monkeypatch.setattr(time, "timezone", time.timezone + 3600)
    assert fingerprint(source) != here


@pytest.mark.parametrize(
    ("body", "keeps_state"),
    [("a.append(b)", False), ("a + next(COUNTER)", True), ("a + len(SEEN)", False)],
)
def test_state_is_told_from_a_changed_argument(fingerprint, body, keeps_state):
    source = f"SEEN, COUNTER = [], iter(range(9))\nf = lambda a, b: {body}"
    assert fingerprint(source).keeps_state == keeps_state


@pytest.mark.parametrize(
    "source",
    [
        "put = set().add; f = lambda x: put(x)",
        "ids = collections.defaultdict(lambda: len(ids)); f = lambda x: ids[x]",
        "turns = iter([1, 2]); f = lambda x: list(zip([x], turns))",
        "from heapq import heappushpop as swap; top = [0]; f = lambda x: swap(top, x)",
    ],
)
def test_state_that_the_code_does_not_show_is_noted(fingerprint, source):
    assert fingerprint(f"import collections\n{source}").keeps_state
