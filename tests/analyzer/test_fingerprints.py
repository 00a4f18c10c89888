import _io
import linecache
import re
import sys
import textwrap
import time
from types import ModuleType

import pytest

from bigdebug.analyzer.reuse.fingerprints import Fingerprinter
from bigdebug.analyzer.reuse.laziness import Laziness
from bigdebug.runner.effects.patching import FunctionWrapper

FINGERPRINTER = Fingerprinter(lambda name: name != "job" and not name.startswith("namedtuple_"))


@pytest.fixture
def fingerprint(monkeypatch):
    def of(source):
        module = ModuleType("job")
        monkeypatch.setitem(sys.modules, "job", module)
        text = textwrap.dedent(source) + "\n"
        monkeypatch.setitem(linecache.cache, "job.py", (0, None, text.splitlines(True), "job.py"))
        exec(compile(text, "job.py", "exec"), vars(module))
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
        "import functools as t\ndef g(n, x): pass\nf = t.update_wrapper(t.partial(g, %s), g)",
        "import functools\nclass A:\n  @functools.cache\n  def m(self): return self.n\n"
        "a = A(); a.n = %s; f = a.m",
        "import abc\nclass A(abc.ABC): pass\nA.register((0, int, str)[%s])\n"
        "f = lambda x: isinstance(x, A)",
        "def f(x):\n  n%s = x\n  return '{n1}'.format(**vars())",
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
        ("from random import random\nf = lambda x: random()", "uses random numbers"),
        ("def f(x):\n  import random\n  return random.random()", "uses random numbers"),
        ("import numpy as np\nf = lambda x: np.random.rand()", "uses random numbers"),
        ("from os import environ\nf = lambda x: environ[x]", "uses os"),
        ("import logging\nlog = logging.getLogger()\nf = lambda x: log.info(x)", "uses logging"),
        ("from pathlib import Path\np = Path('a')\nf = lambda x: p.read_text()", "uses pathlib"),
        ("import sys\nout = sys.__stderr__\nf = lambda x: out.write(x)", "."),
        ("BAD = ('bad', 0)\nf = lambda x: x is not BAD", "with `is`"),
        ("f = lambda x: x[0] is x[1]", "with `is`"),
        ("import numpy as np\nf = lambda x: np.lib.format.open_memmap(x)", "uses numpy.lib"),
        ("from numpy.lib.format import open_memmap as f", "uses numpy.lib"),
        ("import numpy as np\nf = lambda x: getattr(np, x)('a')", "by name"),
        ("import numpy as np\nf = lambda x: np.seterr(all='raise')", "settings"),
        ("import json\nf = lambda x: json.codecs.open(x)", "uses codecs"),
        ("import calendar\nf = lambda x: calendar.sys.stdout.write(x)", "uses sys"),
        ("class A: pass\nf = lambda x: A.__subclasses__()", "by name"),
        ("class A: pass\nf = lambda x: getattr(A, '__subclasses__')()", "by name"),
        ("def g(): pass\nf = lambda x: g.__globals__[x]", "by name"),
        ("f = lambda day: day.today()", "clock"),
        ("f = lambda x: help(x)", "prints"),
        ("f = lambda row: x[0]", "not defined"),
        ("from numpy import savetxt as f", "numpy.lib"),
        ("def f(x):\n  global n\n  n = x", "global"),
    ],
)
def test_effects_and_outside_state_raise_a_doubt(fingerprint, source, why):
    assert re.search(why, fingerprint(source).doubt)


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
        ("y, z = x, []; y.append(z)", True),
        ("y = []; y, z = x; y.append(z)", True),
        ("y = []; z = y = x; y.append(z)", True),
        ("y = []; return [y.pop() for y in x]", True),
        ("y = []; (y := x).clear()", True),
        ("y = {}; x[y] = 1", True),
        ("y = [x]; y[0] += [1]", True),
        ("y = []; x.a = y", True),
        ("x[1:] = []", True),
        ("list.append(x, 1)", True),
        ("return x.clip(0, 1, out=x)", True),
        ("return lambda y: y.pop()", True),
        ("return x[0], x.partition(',')", False),
        ("y = [z for z in x]; y.sort(); return y", False),
        ("y = 0; y += x; return y", False),
        ("out = []; out.append(x); return out", False),
        ("d = {}; d[x] = 1; return d", False),
    ],
)
def test_mutation_of_what_it_did_not_make_is_noted(fingerprint, body, mutates):
    assert fingerprint(f"SEEN = set()\ndef f(x): {body}").mutates == mutates


@pytest.mark.parametrize(
    ("body", "laziness"),
    [
        ("return map(int, x.split())", "RESULT"),
        ("yield x", "RESULT"),
        ("yield from zip(x, x)", "RESULT"),
        ("return x[0], (y for y in list(x))", "ITEMS"),
        ("rows = csv.reader([x]); return list(rows), list(rows)", "ITEMS"),
        ("return [iter(y) for y in x]", "ITEMS"),
        ("return list(map(reversed, x))", "ITEMS"),
        ("return list(itertools.groupby(x))", "ITEMS"),
        ("yield zip(x, x)", "ITEMS"),
        ("return same(zip(x, x))", "ITEMS"),
        ("return [again(x)]", "ITEMS"),
        ("return dict(zip(x, map(int, x.split())))", "NONE"),
        ("return list(itertools.chain(x, x))", "NONE"),
        ("product = x[0]; return product", "NONE"),
        ("a, b = map(int, x); return sum(y for y in x), [y for y in reversed(x)]", "NONE"),
    ],
)
def test_an_iterator_counts_unless_it_is_read_at_once(fingerprint, body, laziness):
    source = f"import csv, itertools\nsame, again = lambda y: y, iter\ndef f(x): {body}"
    assert fingerprint(source).laziness == Laziness[laziness]


def test_the_worst_is_assumed_of_a_function_without_source():
    found = FINGERPRINTER.of(eval("lambda x: x", {"__name__": "job"}))
    assert (found.mutates, found.laziness) == (True, Laziness.ITEMS)


@pytest.mark.parametrize(
    "source",
    [
        "import dataclasses\n@dataclasses.dataclass(order=True)\nclass f:\n  n: int = 1",
        "import collections\nf = collections.namedtuple('P', 'a b')",
        "import typing\nclass f(typing.NamedTuple):\n  n: int",
        "import enum\nclass E(enum.Enum):\n  A = 1\nf = lambda x: x is E.A or x is None",
        "class A:\n  def __init__(self, n):\n    super().__init__()\n    self.n = n\nf = A",
        "import re, json, math\nf = lambda x: re.sub('a', '', json.loads(x), flags=re.I) * math.pi",
        "import numpy as np\nf = lambda x: np.linalg.norm(np.unique(np.array(x, np.float64)))",
        "import datetime as d\nf = lambda x: d.datetime.strptime(x, '%Y').astimezone(d.UTC)",
        "import urllib.parse, statistics\nf = lambda x: urllib.parse.urlparse(statistics.mode(x))",
        "def f(x):\n  from fractions import Fraction\n  return Fraction(x)",
    ],
)
def test_ordinary_code_is_known_to_be_pure(fingerprint, source):
    found = fingerprint(source)
    assert (found.doubt, found.mutates) == (None, False)


def test_two_names_of_one_list_count_where_it_may_be_changed(fingerprint):
    source = "a = []\nb = %s\nf = lambda x: a.append(x) or len(b)"
    assert fingerprint(source % "a") == fingerprint(source % "a") != fingerprint(source % "[]")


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


def test_the_guards_wrapper_counts_as_the_function_that_it_wraps():
    assert "files" in FINGERPRINTER.of(FunctionWrapper("builtins:open", _io.open, None)).doubt
