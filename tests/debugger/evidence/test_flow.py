"""Where rows multiply, vanish or turn null."""

from support.diagnosing import stored

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.debugger.summary import outline

JOIN = """
    rides = sc.textFile("rides.txt").map(str.split).filter(lambda ride: ride[1] != "0")
    rates = sc.textFile("rates.txt").map(str.split)
    rides.leftOuterJoin(rates).collect()
"""
FILES = {"rides": ["a 1", "a 2", "b 3", "c 4", "c 0"], "rates": ["a x", "b y", "b z", "d w"]}


def marked(steps):
    return {e.method: (e.extra, e.lost, e.nulls) for e in steps if e.extra or e.lost or e.nulls}


def test_a_replay_shows_what_befalls_the_rows_but_not_those_of_a_lookup(tmp_path):
    run, oracles = stored(tmp_path, JOIN, **FILES), Oracles.parse("value[1] is not None")
    flow = diagnose(run, oracles, Options(mutation=False, workers=1)).flow
    assert flow.is_whole and flow.steps[-1].records == 5
    assert marked(flow.steps) == {"filter": (0, 1, {}), "leftOuterJoin": (1, 0, {"a field": 1})}


def test_the_counts_of_a_run_mark_steps_unless_it_stopped_short(tmp_path):
    steps = outline(stored(tmp_path, JOIN, **FILES)).steps
    assert marked(steps) == {"filter": (0, 1, {}), "leftOuterJoin": (1, 0, {})}
    taken = stored(tmp_path, 'sc.textFile("rides.txt", 1).filter(bool).take(1)')
    assert not marked(outline(taken).steps)
