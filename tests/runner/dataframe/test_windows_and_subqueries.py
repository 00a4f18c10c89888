"""A trace holds a row's frame and what its subqueries read, and the job gives the row from that."""

# ruff: noqa: E501 - each job is one query

import numpy as np
import pytest
from support.commands import write
from support.frames import frame_run, places
from support.versions import IS_SPARK_4

from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.dataflow.dataframe.tagged.trial import TaggedTrials
from bigdebug.runner.dataframe import tracer

pytestmark = pytest.mark.spark

# Neither file has a header. A sale's `id` is its line, and the sales are not in the order of days.
SALES = "1,n,4,40\n2,n,1,10\n3,n,2,30\n4,n,7,20\n5,s,1,5\n6,s,2,5\n7,s,2,50\n8,,3,1\n9,w,1,9\n"
SHOPS = "n,Oslo\ns,Rome\ne,Oslo\n"
START = """
spark.read.csv(here + "a", "id int, shop string, day int, units int").createOrReplaceTempView("sales")
spark.read.csv(here + "b", "shop string, city string").createOrReplaceTempView("shops")
"""
BY_DAY = "partition by shop order by day"
LAGGED = f"(select *, units - lag(units) over ({BY_DAY}) rise from sales)"
OWN = "sales s where s.shop = shops.shop"


def over(call, frame=""):
    return f"select id, {call} over ({BY_DAY} {frame}) x from sales"


# The query, a condition on its rows, and their lines: the sales' and then the shops'.
EXACT = {
    "running": (over("sum(units)"), "id == 3", "23", ""),
    "running_with_peers": (over("sum(units)"), "id == 6", "567", ""),
    "moving": (over("sum(units)", "rows between 1 preceding and current row"), "id == 4", "14", ""),
    "ranged": (over("sum(units)", "range between 3 preceding and 2 preceding"), "id == 1", "123", ""),
    "empty_frame": (over("sum(units)", "range between 2 preceding and 1 preceding"), "id == 4", "4", ""),
    "lagged": (over("lag(units, 2)"), "id == 4", "134", ""),
    "led": (over("lead(units)"), "id == 3", "13", ""),
    "ranked": (over("rank()"), "id == 7", "57", ""),
    "tiled": (over("ntile(2)"), "id == 2", "1234", ""),
    "unordered": ("select id, max(units) over (partition by shop) x from sales", "id == 5", "567", ""),
    "two_frames": (f"select id, lag(units) over w, lead(units) over w from sales window w as ({BY_DAY})", "id == 1", "134", ""),
    "summed_rises": (f"select day > 3 late, sum(rise) from {LAGGED} where shop = 'n' group by 1", "late", "134", ""),
    "among": ("select * from shops where shop in (select shop from sales where units > 25)", "shop == 'n'", "13", "1"),
    "not_among": ("select * from shops where shop not in (select shop from sales where id < 8)", "True", "", "3"),
    "maybe_among": ("select id, shop in (select shop from sales where id > 7) x from sales", "id == 1", "18", ""),
    "existing": (f"select * from shops where exists (select 1 from {OWN} and units < 9)", "True", "56", "2"),
    "absent": (f"select * from shops where not exists (select 1 from {OWN})", "True", "", "3"),
    "above_all": ("select id from sales where units > (select avg(units) from sales where day = 1)", "id == 4", "2459", ""),
    "counted": (f"select shop, (select count(*) from {OWN}) x from shops", "shop != 'n'", "567", "23"),
    "not_by_equality": ("select id from sales o where exists (select 1 from sales i where i.units > o.units + 35)", "id == 9", "79", ""),
    "having": ("select shop from sales group by shop having sum(units) > (select max(units) + 30 from sales where shop = 'n')", "True", "1234", ""),
    "nested": ("select * from shops where shop in (select shop from sales o where units = (select max(units) from sales where day = o.day))", "shop == 's'", "367", "2"),
    "in_a_join": ("select id, city from sales s left join shops o on s.shop = o.shop and units = (select max(units) from sales where shop = 'n')", "id == 1", "1234", "1"),
    # The average brings in every sale. Without its shop, a sale of `n` or `s` would be counted.
    "kept_out": ("select count(*) from sales s where units < (select avg(units) from sales) and not exists (select 1 from shops where shop = s.shop)", "True", "123456789", "12"),
}  # fmt: skip
if IS_SPARK_4:
    EXACT["first_of_each"] = (f"select shop, (select units from {OWN} order by day limit 1) x from shops", "shop == 'n'", "2", "1")  # fmt: skip
COARSE = {
    "tied": (over("row_number()"), "id == 6", "567", ""),
    # Whichever row a trace begins with has no rise, and so would be counted.
    "without_a_rise": (f"select day > 1 late, count(*) from {LAGGED} where shop = 'n' and coalesce(rise, -1) < 0 group by 1", "late", "1234", ""),
    "in_an_outer_join": ("select id, city from sales s left join shops o on s.shop = o.shop and units in (select max(units) from sales where shop = 'n')", "id == 1", "123456789", "1"),
}  # fmt: skip
CASES = EXACT | COARSE
FORWARD = {"running": "134", "moving": "13", "ranged": "13", "led": "23", "ranked": "134"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subqueries")
    write(folder, "a", SALES), write(folder, "b", SHOPS)
    steps = (f"{name} = spark.sql({case[0]!r}); {name}.collect()\n" for name, case in CASES.items())
    with frame_run(folder, START + "".join(steps)) as (run, _):
        yield run


def lines_of(name):
    return {f"a:{each}" for each in CASES[name][2]} | {f"b:{each}" for each in CASES[name][3]}


@pytest.mark.parametrize("name", CASES)
def test_the_job_gives_a_row_again_from_its_trace(run, name):
    chosen = run.records(name).where(CASES[name][1])
    inputs = chosen.inputs()
    assert (places(inputs), inputs.exact) == (lines_of(name), name in EXACT)
    trial = chosen._dataflow.trial(inputs._records)
    assert set(chosen.values()) <= set(trial.outputs.values())


@pytest.mark.parametrize("name", FORWARD)
def test_a_line_goes_forward_to_the_rows_whose_frames_hold_it(run, name):
    line = run.records(name).where("id < 5").inputs().where("id == 3")
    reached = line.at(name)
    assert reached.exact and {str(row.id) for row in reached} == set(FORWARD[name])


@pytest.mark.parametrize("name", ["ranged", "counted", "kept_out"])
def test_a_large_input_is_traced_alike_though_only_some_keys_are_read(run, name, monkeypatch):
    monkeypatch.setattr(tracer, "SMALL", 0)
    flow = (rows := run.records(name))._dataflow
    monkeypatch.setattr(
        "bigdebug.debugger.dataflow.dataframe.tagged.flow.tracer_of", lambda _: fresh
    )
    fresh = tracer.FrameTracer(flow.run)
    chosen = run.records(name).where(CASES[name][1])
    assert places(inputs := chosen.inputs()) == lines_of(name)
    assert set(chosen.values()) <= set(inputs.at(name).values()) <= set(rows.values())


@pytest.mark.parametrize(
    "name", ["moving", "not_among", "maybe_among", "counted", "having", "nested", "kept_out"]
)
def test_trials_share_a_query_and_each_gives_what_it_would_alone(run, name):
    flow = run.records(name)._dataflow
    every, rng = list(flow.inputs()), np.random.default_rng(1)
    sets = [Records.of(*(e for e in every if rng.random() < share)) for share in (1, 0.7, 0.4)]
    shared = TaggedTrials(flow.run, flow.term, False)
    shared.foresee(sets)
    for inputs in sets:
        one, other = shared.trial(inputs), TaggedTrials(flow.run, flow.term, False).trial(inputs)
        assert len(one.batch.sets) == 3 and one._rows_at(flow.term)[2].is_separable
        assert traced(one) == traced(other)


def traced(trial):
    """A count of no rows is the one row that a shared query lacks."""
    found = {row: trial.origins(Records.of(ref)) for ref, row in trial.outputs.items()}
    return {row: inputs for row, inputs in found.items() if row != (0,)}
