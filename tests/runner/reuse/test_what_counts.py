"""What a job reaches besides its own code and text files."""

import calendar
import csv
import decimal

import pytest
from support.edits import after_edit, result, write_rows

ROWS = "sc.textFile('rows', 3).map(lambda line: line.split())"


@pytest.fixture
def folder(tmp_path):
    write_rows(tmp_path / "rows")
    return tmp_path


def test_stored_records_are_instances_of_this_runs_classes(folder):
    job = f"""
        import collections, enum
        Colour = enum.Enum("Colour", "red blue green")
        Row = collections.namedtuple("Row", "colour")
        groups = {ROWS}.map(lambda r: (r[0], Row(Colour[r[1].lower()]))).groupByKey()
        count = lambda rows: sum(type(row) is Row and row.colour is Colour.%s for row in rows)
        groups.mapValues(count).collect()
    """
    assert after_edit(folder, job % "red", job % "blue").kinds == {"same"}


def test_a_class_that_the_script_changes_is_not_compared_with_itself(folder):
    job = f"""
        class Settings:
            unwanted = None
        for Settings.unwanted in ("1", "%s"):
            kept = {ROWS}.filter(lambda r: r[2] != Settings.unwanted)
            kept.map(lambda r: (r[0], float(r[2]) / 7)).reduceByKey(add).collect()
    """
    after_edit(folder, job % 2, job % 3)


@pytest.mark.parametrize(
    ("source", "rate"),
    [
        ("RATE = %s", "module.RATE"),
        ("RATE = %s", "operator.attrgetter('RATE')(module)"),
        ("RATE = %s", "int('{0.RATE}'.format(module))"),
        ("def __getattr__(n):\n if n == 'RATE': return %s\n raise AttributeError", "module.RATE"),
    ],
)
def test_a_module_that_is_passed_to_a_helper_counts(folder, source, rate):
    settings = folder / "settings.py"
    settings.write_text(source % 2)
    job = f"""
        import operator, settings
        def rate_in(module):
            return {rate}
        {ROWS}.map(lambda r: int(r[2]) * rate_in(settings)).collect()
    """
    assert not after_edit(folder, job, job, lambda: settings.write_text(source % 30)).kinds


@pytest.mark.parametrize(
    "job",
    [
        "sc.parallelize([Path('side')]).map(lambda path: path.read_text()).collect()",
        "b = sc.broadcast(Path('side')); sc.range(1).map(lambda _: b.value.read_text()).collect()",
        "sc.wholeTextFiles('side').values().collect()",
    ],
)
def test_a_file_that_data_names_is_read_again(folder, job):
    (side := folder / "side").write_text("old")
    job = f"from pathlib import Path\n{job}"
    assert [*after_edit(folder, job, job, lambda: side.write_text("newer")).outputs.values()] == [
        "'newer'"
    ]


def test_whole_files_are_reused_while_they_are_unchanged(folder):
    job = "sc.wholeTextFiles('rows').mapValues(len).collect()"
    assert after_edit(folder, job, job).kinds == {"same"}


@pytest.mark.parametrize(
    ("value", "merged"), [("1", "a + next(turns)"), ("shared", "a.append(1) or a")]
)
def test_no_key_is_left_out_of_a_fold_that_keeps_state(folder, value, merged):
    job = f"""
        turns, shared = iter(range(10**6)), []
        {ROWS}.map(lambda r: (r[0], {value}))%s.reduceByKey(lambda a, b: {merged}).collect()
    """
    assert not after_edit(folder, job % "", job % ".filter(lambda p: p[0] != 'k1')").kinds


SETTINGS = """
import functools, sys
LIMIT = 1
TABLE = {}
RATES = dict(a=%s)
SHIFT = 0 if sys.argv[0].endswith("job.py") else %s  # workers have other arguments
UNREAD = 1
class Settings:
    rate = int(%s)
@functools.cache
def scale(v):
    return v * LIMIT * Settings.rate * RATES["a"] + len(TABLE)
"""


@pytest.mark.parametrize(
    ("change", "function"),
    [
        ("settings.RATES['a'] = settings.Settings.rate = 9", "settings.scale"),
        ("settings.RATES = {'a': 9}", "lambda v: v * settings.RATES['a']"),
        ("settings.Settings.rate = 9", "lambda v, of=settings.Settings(): v * of.rate"),
        ("", "lambda v: v + settings.SHIFT"),
    ],
)
def test_an_edit_that_only_workers_see_in_a_module_is_noticed(folder, change, function):
    (settings := folder / "settings.py").write_text(SETTINGS % (2, 2, 2))
    job = f"import settings\n{change}\nsc.range(1, 4).map({function}).collect()"
    reused = after_edit(folder, job, job, lambda: settings.write_text(SETTINGS % (30, 30, 30)))
    assert "settings.py has changed" in reused.record.notes[-1]
    assert "in settings that differs on the workers" in result(folder, job).record.notes[-1]


@pytest.mark.parametrize(
    ("change", "kinds"),
    [("UNREAD = 2", {"late"}), ("LIMIT = 1.0", set()), ("TABLE['a'] = 1", set())],
)
def test_an_edit_is_applied_last_only_if_the_driver_has_the_workers_module(folder, change, kinds):
    (folder / "settings.py").write_text(SETTINGS % (2, 2, 2))
    job = f"import settings\nsettings.{change}\n{ROWS}.map(lambda r: int(r[2]))%s.collect()"
    assert after_edit(folder, job % "", job % ".map(settings.scale)").kinds == kinds


def test_the_drivers_decimal_context_does_not_reach_an_edit(folder):
    job = f"""
        import decimal
        with decimal.localcontext(prec=3):
            {ROWS}.map(lambda r: decimal.Decimal(r[2]))%s.collect()
    """
    assert not after_edit(folder, job % "", job % ".map(lambda d: d / 7)").kinds


def test_the_drivers_settings_of_a_library_do_not_reach_an_edit(folder):
    job = f"import calendar\ncalendar.setfirstweekday(6)\n{ROWS}%s.collect()"
    try:
        reused = after_edit(folder, job % "", job % ".map(lambda r: calendar.weekheader(2))")
    finally:
        calendar.setfirstweekday(0)
    assert reused.kinds == {"late"}
    assert set(reused.outputs.values()) == {"'Mo Tu We Th Fr Sa Su'"}


@pytest.mark.parametrize("prefix", ["", "helper."])
def test_an_edit_is_not_parted_from_a_step_that_changes_what_it_reads(folder, prefix):
    source = "SEEN = []\nnote = lambda r: SEEN.append(r) or r[0]\n"
    (folder / "helper.py").write_text(source)
    job = f"import helper\n{source}{ROWS}.map({prefix}note)%s.collect()"
    reused = after_edit(folder, job % "", job % f".map(lambda key: len({prefix}SEEN))")
    assert "may change SEEN" in reused.record.notes[-1]


def test_what_the_driver_changes_in_a_module_afterwards_does_not_reach_an_edit(folder):
    (folder / "settings.py").write_text(SETTINGS % (2, 2, 2))
    job = f"""
        import settings
        pairs = {ROWS}.map(lambda r: (r[0], int(r[2])))
        sums = pairs%s.reduceByKey(add)
        settings.LIMIT = 0
        sums.collect()
    """
    edit = ".filter(lambda p: settings.scale(len(p[0])))"
    reused = after_edit(folder, job % "", job % edit)
    assert (reused.kinds, len(reused.outputs)) == ({"late"}, 40)


@pytest.mark.parametrize(
    ("setting", "returned"),
    [
        ("decimal.getcontext().prec = %s", "decimal.Decimal(v) / 7"),
        ("csv.register_dialect('mine', delimiter='%s')", "next(csv.reader([f'{v}3b4'], 'mine'))"),
    ],
)
def test_what_a_module_sets_in_a_library_counts(folder, request, setting, returned):
    csv.register_dialect("mine")  # a dialect left behind would stop reuse in later tests
    request.addfinalizer(lambda: csv.unregister_dialect("mine"))
    source = f"import csv, decimal\n{setting}\ndef f(v):\n    return {returned}\n"
    (helper := folder / "helper.py").write_text(source % 3)
    job = "import helper\nsc.range(1, 3).map(helper.f).collect()"
    with decimal.localcontext():
        assert not after_edit(folder, job, job, lambda: helper.write_text(source % 4 + "\n")).kinds
