import pickle
import sys
import traceback

import cloudpickle
import pytest
from support.programs import PATH, Script, codes

from bigdebug.analyzer.closures import Closure
from bigdebug.analyzer.findings import Frame
from bigdebug.rewriter.probes.recorder import Recorder

FLIGHTS = """
    DAY = 24

    def clock(text):
        hour, minute = text.split(":")
        return int(hour) + int(minute) / 60

    def duration(arrival, departure):
        hours = clock(arrival) - clock(departure)
        if hours < 0:
            return hours - 24
        return hours

    def parse(line):
        tokens = line.split(",")
        hours = duration(tokens[4], tokens[2])
        departure_hour = tokens[2].split(":")[0]
        return departure_hour, hours
"""
OVERNIGHT, DAYTIME = "QX1,SEA,23:10,JFK,01:25", "QX2,CLT,13:15,ORD,15:15"


def local(spectrum, function, name):
    """The taint of a function's variable, as it was last assigned."""
    taints = spectrum.variables.items()
    return next(t for (scope, n), t in taints if n == name and scope.function.name == function)


def test_departure_hour_owes_nothing_to_the_duration():
    result, spectrum = Script(FLIGHTS).probe("parse", OVERNIGHT)
    assert result == ("23", -45.75)
    hour = local(spectrum, "parse", "departure_hour")
    expected = {'line.split(",")', "tokens[2]", 'tokens[2].split(":")', 'tokens[2].split(":")[0]'}
    assert codes(hour.data) == expected
    assert not hour.control
    ((key, value),) = [taint.parts for taint in spectrum.results.values()]
    assert {site.function for site in key.data} == {"parse"}
    assert {"hours - 24", "int(minute) / 60", "tokens[4]"} <= codes(value.data)


def test_control_is_kept_apart_from_data():
    script = Script(FLIGHTS)
    _, overnight = script.probe("parse", OVERNIGHT)
    _, daytime = script.probe("parse", DAYTIME)
    assert "hours < 0" not in codes(overnight.data)
    assert script.site("hours < 0", "taken") in overnight.control
    assert script.site("hours < 0", "not-taken") in daytime.control
    only = [site for site in overnight.ran if site not in daytime.ran]
    assert [(site.code, site.kind) for site in only] == [
        ("hours < 0", "taken"),
        ("hours - 24", "arithmetic"),
    ]
    assert overnight.values(only[1]) == ["-21.75 - 24 = -45.75"]
    assert [value for each in overnight.samples[only[1]] for _, value in each.operands] == [-21.75]


def test_equal_small_values_do_not_share_taint():
    script = Script("def f(x):\n a = x + 1\n b = 3 - x\n return a")
    assert codes(script.probe("f", 1)[1].data) == {"x + 1", "a"}


def test_lambdas_of_one_line_are_told_apart():
    script = Script("f, g, make = lambda x: x + 1, lambda x: x + 2, lambda: lambda x: x + 3")
    script.names["h"] = script.names["make"]()
    for name, code in zip("fgh", ("x + 1", "x + 2", "x + 3"), strict=True):
        result, spectrum = script.probe(name, 0)
        assert (result, codes(spectrum.ran)) == (int(code[-1]), {code})
        module, function = script.program.locate(script.names[name].__code__)
        assert module.code(function) == f"lambda x: {code}"
    assert script.program.locate(codes.__code__) is None


@pytest.mark.parametrize(
    "body",
    [
        "out = []\n out.append(x * 7)\n return out",
        "out = {}\n out['k'] = x * 7\n return out",
        "out = {}\n out[x * 7] = 1\n return out",
        "out = {'k': []}\n out['k'].append(x * 7)\n return out",
        "out = {'k': 0}\n out['k'] += x * 7\n return out",
        "out = []\n fill(out, x * 7)\n return len(out)",
        "total = 0\n for y in [x * 7]: total += y\n return total",
        "total = 0\n for i, y in enumerate(x * 7 for _ in 'a'): total += y\n return total",
        "return [y for y in [x * 7]]",
        "return {y: x * 7 for y in 'ab'}",
        "return sum(x * 7 for _ in 'ab')",
        "return list(map(lambda y: x * 7, 'ab'))",
        "y = x * 7\n return (lambda: y)()",
        "a, *b = 1, 2, x * 7\n return b",
        "return second(1, b=x * 7)",
        "return second(*[1, x * 7])",
        "return Box(x * 7).get()",
        "return f'{x * 7:>4}'",
        "match [x * 7]:\n  case [y]: return y",
        "if (y := x * 7): return y",
        "return list(twice(x * 7))",
    ],
)
def test_data_flows_through(body):
    helpers = """
def fill(items, item): items.append(item)
def second(a, b): return b
def twice(a): yield a; yield a
class Box:
    def __init__(self, item): self.item = item
    def get(self): return self.item
"""
    result, spectrum = Script(f"{helpers}def f(x):\n unused = x * 9\n {body}").probe("f", 1)
    assert not isinstance(result, Exception)
    assert "x * 7" in codes(spectrum.data)
    assert "x * 9" in codes(spectrum.ran) - codes(spectrum.data | spectrum.control)
    assert not spectrum.raised


def test_a_branch_not_taken_controls_what_it_would_have_assigned():
    script = Script("def f(x):\n y = z = 1\n if x > 5:\n  y = 2\n return y, z")
    _, spectrum = script.probe("f", 1)
    assert codes(local(spectrum, "f", "y").control) == {"x > 5"}
    assert not local(spectrum, "f", "z").control


def test_definitions_count_as_operations_of_their_readers():
    script = Script("""
        HOUR = 60
        DAY = 24 * HOUR
        UNREAD = 3
        header = "a b".split()
        class Units:
            FOOT = 304.8
            def convert(self, x, extra=2): return x * self.FOOT + DAY + extra + len(header)
        f = Units().convert
    """)
    _, spectrum = script.probe("f", 1)
    defined = {(s.code, s.kind) for s in spectrum.data if s.kind in ("constant", "captured")}
    constants = {"HOUR = 60", "DAY = 24 * HOUR", "FOOT = 304.8", "extra=2"}
    assert defined == {('header = "a b".split()', "captured")} | {
        (c, "constant") for c in constants
    }
    assert spectrum.values(script.site("DAY = 24 * HOUR")) == ["1440"]


def test_what_raised_is_found_from_a_frame_and_from_the_probes():
    script = Script("def g(é): return 'é' + str(int(é) + 1)\ndef f(x): return g(x.strip())")
    error, spectrum = script.probe("f", "abc ")
    last = traceback.extract_tb(error.__traceback__)[-1]
    frame = Frame(PATH, last.name, last.lineno, last.colno, last.end_lineno, last.end_colno)
    site = script.program.site_of_frame(frame)
    assert (site.code, site.column) == ("int(é)", script.text.index("int"))
    assert [site.code for site in spectrum.raised] == ["int(é)", "g(x.strip())"]
    assert spectrum.values(site) == ["int('abc')"]


def test_a_caught_exception_controls_the_fallback():
    script = Script("def f(x):\n try: return int(x)\n except ValueError: return 0")
    result, spectrum = script.probe("f", "?")
    assert (result, codes(spectrum.control)) == (0, {"int(x)"})


def test_take_parts_the_records_of_one_generator():
    script = Script("def f(xs):\n for x in xs:\n  yield x + 1 if x else x - 1")
    recorder = Recorder()
    items = script.call(script.program.probed(recorder), "f", iter([1, 0]))
    spectra = [recorder.take() for _ in items]
    assert [codes(spectrum.data) for spectrum in spectra] == [{"x + 1"}, {"x - 1"}]


def test_a_probed_function_survives_pickling():
    script = Script("f = lambda x: x + 1")
    recorder = Recorder()
    variant = script.program.probed(recorder)
    (probed,) = Closure.freeze(script.names["f"]).thaw(adapt=variant.adapt)
    assert pickle.loads(cloudpickle.dumps(probed))(1) == 2
    assert codes(recorder.take().ran) == {"x + 1"}


@pytest.mark.parametrize("imported", ["before", "inside"])
def test_sibling_modules_are_swapped_and_restored(tmp_path, monkeypatch, imported):
    sibling = tmp_path / "my_units.py"
    sibling.write_text(
        "import functools\n"
        "FOOT = 12\n"
        "TABLE = {'twice': lambda x: x * 2}\n"
        "class Ruler:\n"
        "    @staticmethod\n"
        "    @functools.cache\n"
        "    def inches(x): return TABLE['twice'](x) * FOOT\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    script = Script("def f(x):\n import my_units as u\n return u.Ruler.inches(x)", [sibling])
    hooks = list(sys.meta_path)
    try:
        if imported == "before":
            script.names["f"](1)
        assert {"x * 2", "FOOT = 12"} <= codes(script.probe("f", 1)[1].data)
        names = set(vars(sys.modules["my_units"]))
        assert script.call(script.program.edited(script.edit("x * 2", "x / 2")), "f", 1) == 6
        assert script.call(script.program.edited(script.edit("FOOT = 12", "= 13")), "f", 1) == 26
        assert script.names["f"](1) == 24
        assert (sys.meta_path, set(vars(sys.modules["my_units"]))) == (hooks, names)
    finally:
        del sys.modules["my_units"]


def test_code_nested_too_deep_runs_without_probes():
    script = Script(f"f = lambda x: {' + '.join(['x'] * 200)}")
    recorder = Recorder()
    assert script.call(script.program.probed(recorder), "f", 1) == 200
    assert not recorder.take().ran
    assert "job.py:1 ran without probes: it is nested over" in script.program.notes[0]
