"""Probed code behaves as the original."""

import importlib
import inspect
import sys
import traceback

import pytest
from support.programs import PATH, Script

from bigdebug.rewriter.probes.recorder import Recorder
from bigdebug.rewriter.program import Program

PRELUDE = """\
from __future__ import annotations
import asyncio, contextlib, dataclasses, json
count = 0
def f():
    log = []
    def say(x):
        log.append(x)
        return x
    class Truth:
        def __init__(self, value): self.value = value
        def __bool__(self): return say(self.value)
    def case():
        {}
    return case(), log
"""

CASES = {
    "short circuit": "return say(0) and say(1), say(2) or say(3), say(0) or say(4) and say(5)",
    "truth is asked once": """if Truth(False) and Truth(True) or not Truth(True): return 1
        return [2 for _ in 'a' if Truth(True) or Truth(False)], 3 if Truth(False) else 4""",
    "order": """d = {say(1): say(2)}
        d[say(3)] = d[say(4)] = say(5)
        return dict(*[say(d)], a=say(6), **{'b': say(7)}), say('abc')[say(0):say(2)]""",
    "chained": "return say(1) < say(2) < say(0) < say(9), say(1) is not None is not say(2)",
    "augmented": """a = b = [1]; a += [2]; d = {1: 1}; say(d)[say(1)] *= say(3); t = 1; t += 1
        return a is b, d, t""",
    "walrus": "return [y := 1, y + 1], [z for x in 'ab' if (z := x * 2)], z",
    "comprehensions": """x = 'kept'
        return [x for x in 'ab'], {a: b for a, b in [(1, 2)]}, {b for a in [1] for b in [a]}, x""",
    "generators": """def g():
            got = yield say(1), 2
            more = yield from [got]
            return (yield)
        lazy = (say(x) for x in say([5, 6])); it = g()
        return next(it), it.send(7), next(it), say('first'), list(lazy)""",
    "f-strings": """x, w = 1.5, 6
        return f'{x + 1 = } {x!r:>{w}} {{}} {x, w} {[x][0]:.{w - 4}f}' 'é' f"{'a' + 'b'}{x}{x}" """,
    "long f-strings": """x = 2
        return f'''a
        {x + 1} {x
        * 2}''', f'{f"{x - 1}"}', f'{(lambda: x)()}'""",
    "match": """match say((1, {'k': [2, 3]})):
            case (0, _) | None: return 0
            case (a, {'k': [b, *c], **d}) if say(a) > 5: return 1
            case (int(a), {'k': [-1 | 2, *c]}): return a, c""",
    "decorators": """def twice(g): return lambda *a: g(*a) * 2
        @say(twice) if False else twice
        @twice
        def g(x=say(1), *, y=2): return x + y
        return g()""",
    "super and private names": """class A:
            def __init__(self): self.__x = 1
            def get(self): __y = 1; __y += 1; return self.__x + __y
        class B(A):
            def get(self): return super().get() + 1, __class__.__name__
        return B().get(), vars(B())""",
    "plain values": "x = 1 + len('a'); return type(x) is int, json.dumps([x]), say(None) is None",
    "async": """async def items():
            yield await asyncio.sleep(0, 1)
        async def main():
            async with contextlib.nullcontext(2) as n:
                async for x in items(): say(x)
                return [x + n async for x in items()]
        return asyncio.run(main())""",
    "nonlocal and global": """global count
        n = count = 1
        def g():
            nonlocal n
            n += 1; return n
        count += g()
        return n, count""",
    "docstrings and annotations": """def g(a: Undefined[1] = 1) -> x + 1:
            'Says.'
            b: Missing = a; c: int
            return b
        @dataclasses.dataclass
        class P: x: int = 1
        return g.__doc__, g.__annotations__, g(), P().x, g.__qualname__""",
    "starred": """a, *b = 1, *[2, 3],
        for c in *b, 4: say(c)
        return *b, a, {(1, 2): 3}[1, 2], [*b, *b][::-1]""",
    "locals": "a = 1; b = a + 1; return sorted(locals()), eval('a + b'), dir()",
    "no spaces": """a = 1
        if(a):say(a)
        for b in[a]:assert(b)
        return-a,not(a),1if(a)else-a,(a)in(a,),[(b)for b in(a,)if(b)]""",
    "exceptions": """try:
            with contextlib.suppress(KeyError), contextlib.nullcontext((1, 2)) as (a, b): {}[a]
            while True:
                del a; a
        except NameError as error: return str(error)
        finally: say(b)""",
    "traceback": """return (say(1) +
            # why
            say('é').upper()
              .missing(2))""",
    "failed unpacking": "a, b = say('é'), 2, say(3)",
}


def outcome(function):
    try:
        return function()
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename == PATH
        ]
        return repr(error), [(f.name, f.lineno, f.colno, f.end_lineno, f.end_colno) for f in frames]


@pytest.mark.filterwarnings("ignore:invalid decimal literal")
@pytest.mark.parametrize("name", CASES)
def test_language(name):
    script = Script(PRELUDE.replace("{}", CASES[name]))
    recorder = Recorder()
    plain = outcome(script.names["f"])
    assert ("Error(" in str(plain[0])) == (name in ("traceback", "failed unpacking"))
    assert outcome(lambda: script.call(script.program.probed(recorder), "f")) == plain
    assert "case" in {site.function for site in recorder.take().ran}


PROSE = 'The quick-witted fox -- who\'d  jumped\tover 12 lazy dogs -- said: "never again". ' * 2
USES = {
    "colorsys": lambda m: [m.hls_to_rgb(*m.rgb_to_hls(r / 4, 0.5, 0.2)) for r in range(5)],
    "textwrap": lambda m: (m.wrap(PROSE, 9), m.shorten(PROSE, 30), m.dedent("  a\n   b\n")),
    "shlex": lambda m: (m.split('a \'b c\' "d\\"" # e', comments=True), m.join(["a b", ""])),
    "graphlib": lambda m: list(m.TopologicalSorter({1: [2, 3], 2: [3], 4: [1]}).static_order()),
    "fractions": lambda m: str(round(m.Fraction("3/7") ** 2 - m.Fraction(0.25), 3)),
    "pprint": lambda m: m.pformat({"a": [PROSE, {1, 2}], "b": (b"x" * 50, None)}, width=30),
    "difflib": lambda m: list(m.ndiff(PROSE.split()[:9], PROSE.replace("e", "a").split()[1:9])),
}
SLOW = ("fractions", "pprint", "difflib")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in USES]
)
def test_standard_library(name, tmp_path, monkeypatch):
    original = importlib.import_module(name)
    copy = tmp_path / f"probed_{name}.py"
    copy.write_text(inspect.getsource(original), encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    program, recorder = Program({str(copy): inspect.getsource(original)}, tmp_path), Recorder()
    with program.probed(recorder):
        result = USES[name](importlib.import_module(copy.stem))
    del sys.modules[copy.stem]
    assert result == USES[name](original)
    spectrum = recorder.take()
    assert len(spectrum.ran) > 40
    assert {type(text) for site in spectrum.ran for text in spectrum.values(site)} == {str}
    assert not program.notes
