"""Which of the edits that pass is recommended, and what is said or asked when none is."""

from collections import namedtuple
from dataclasses import dataclass, field

import pytest

from bigdebug.analyzer.findings import Event, Finding, Operation
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.analyzer.verdict import Evidence
from bigdebug.debugger.repair.belief import VACUOUS, Objection, Support, believe, ranked
from bigdebug.debugger.repair.cause import Cause
from bigdebug.debugger.repair.differences import ABSENT, contrasted, counterpart, disagreement
from bigdebug.debugger.repair.effects import flattens, removes_rows, reshapes
from bigdebug.debugger.repair.outcome import summarise
from bigdebug.rewriter.edits.edit import Edit
from bigdebug.rewriter.program import Program
from bigdebug.rewriter.source import Splice


@dataclass(eq=False)
class Fix:
    results: str
    rarity: float = 1
    support: Support = Support.PLAUSIBLE
    objections: set = field(default_factory=set)
    oddity: float = 0
    keeps_records: bool | None = None
    is_confined: bool = False
    reshapes: bool = False
    is_guess: bool = False


def test_edits_that_compute_the_same_are_no_rivals():
    first, second = Fix("a", 1), Fix("a", 1.2)
    assert believe([second, first]).recommended == [first, second]


def test_a_rival_of_like_standing_turns_the_repair_into_a_question():
    first, same, rival, rare = Fix("a", 1), Fix("a", 1.2), Fix("b", 1.6), Fix("c", 3)
    belief = believe([rare, rival, same, first])
    assert (belief.recommended, belief.disagreeing) == ((), [first, rival])
    assert belief.reason == "2 edits that pass are about as likely, and disagree"


@pytest.mark.parametrize(
    "other",
    [
        Fix("b", 3.5, Support.UNDOES_CAUSE),
        Fix("b", 1, Support.PLAUSIBLE),
        Fix("b", 1, Support.UNDOES_CAUSE, {Objection.REMOVES_ROWS}),
    ],
)
def test_an_edit_of_lesser_standing_is_no_rival(other):
    best = Fix("a", 2, Support.UNDOES_CAUSE)
    assert believe([other, best]).recommended == [best]


@pytest.mark.parametrize("objection", Objection)
def test_any_objection_is_the_reason_for_no_repair(objection):
    fix = Fix("a", objections={objection})
    belief = believe([fix])
    assert not belief.recommended and belief.reason.endswith(objection.value)
    assert ranked([fix]) == ([] if objection in VACUOUS else [fix])


def test_a_commoner_mistake_that_cannot_be_ruled_out_leaves_the_question_open():
    rare, common = Fix("a", 3), Fix("b", 1, objections={Objection.CHANGES_PASSING})
    belief = believe([rare, common])
    assert (belief.recommended, belief.disagreeing) == ((), [rare, common])
    assert believe([rare, Fix("b", 1, objections={Objection.REMOVES_ROWS})]).recommended == [rare]


def test_a_guess_is_asked_about_even_if_it_stands_alone():
    guess = Fix("a", is_guess=True)
    belief = believe([guess])
    assert (belief.recommended, belief.disagreeing) == ((), [guess])


def test_under_a_test_that_many_edits_pass_only_a_confined_slip_is_believed():
    idle = [Fix(each, objections={Objection.REMOVES_ROWS}) for each in "bcd"]
    assert believe([Fix("a"), *idle[:2]]).recommended
    assert not believe([Fix("a"), *idle]).recommended
    assert believe([Fix("a", is_confined=True), *idle]).recommended


def test_passing_is_not_enough():
    assert not believe([Fix("a", support=Support.NONE)]).recommended


def test_only_edits_that_correct_the_failures_are_asked_about():
    doubted = [Fix(each, objections={Objection.CHANGES_PASSING}) for each in "ab"]
    others = [Fix("c", objections={each}) for each in (*VACUOUS, Objection.PARTIAL)]
    assert believe([*others, *doubted]).disagreeing == doubted


def test_a_search_that_was_cut_short_bears_out_no_plausible_edit():
    assert "before its rivals" in believe([Fix("a")], is_complete=False).reason
    assert not believe([Fix("a", support=Support.UNDOES_CAUSE)], is_complete=False).recommended
    assert believe([Fix("a", support=Support.EXPECTED)], is_complete=False).recommended


PROGRAM = Program({"/job/job.py": "low = a - b\nhigh = a + b\n"}, "/job")


def edit(kind, code):
    site = next(each for each in PROGRAM.sites() if each.code == code)
    return Edit(site.file, (Splice(0, 0, ""),), site, kind, 1, "", "", False)


def cause(*events, **features):
    operations = [
        Operation("job.py", 1, 6, "a - b", 0, probability=0.8, features=features),
        Operation("job.py", 2, 7, "a + b", 0, probability=0.1),
    ]
    events = [Event(kind, "", "job.py", 1, 6, "a - b", n, 4, 0, 9) for kind, n in events]
    finding = Finding("wrong-output", "", operations=operations, events=events)
    return Cause(finding, Evidence.NONE, PROGRAM)


def test_an_event_is_undone_by_its_remedy_at_its_place():
    spread = cause(("null-propagated", 4))
    assert spread.is_undone_by(edit("default", "a - b"))
    assert not spread.is_undone_by(edit("default", "a + b"))
    assert not spread.is_undone_by(edit("operator", "a - b"))
    assert not cause(("null-propagated", 1)).is_undone_by(edit("default", "a - b"))


def test_an_anomaly_rules_out_other_places_and_an_ordinary_event_does_not():
    assert not cause(("null-born", 4), value_anomaly=1).allows(edit("operator", "a + b"))
    assert cause(("branch", 4), contrast=1).allows(edit("operator", "a + b"))


def test_only_an_event_that_makes_too_many_rows_lets_an_edit_remove_some():
    assert cause(("join-multiplied", 4)).has_surplus_for(edit("key", "a - b"))
    assert not cause(("join-unmatched", 4)).has_surplus_for(edit("join", "a - b"))


def outcome(rows, **oracles):
    found = summarise(Oracles.parse(**oracles), (), rows)
    found.merged = len(rows)
    return found


def test_a_column_after_an_array_is_told_from_the_items_of_the_array():
    rows = [(key, ["x", "y", key], size) for size, key in enumerate("abc")]
    before = outcome(rows)
    assert flattens(before, outcome([(*row[:2], 7) for row in rows]), [2])
    assert not flattens(before, outcome([(k, ["x", "z", k], n) for k, _, n in rows]), [2])


def test_a_renamed_key_removes_a_labelled_row_but_may_be_what_a_test_asks_for():
    label, test = {"wrong": "key == 'a' and value > 5"}, {"tests": "key != 'a'"}
    rows, renamed, corrected = ([first, ("b", 2)] for first in (("a", 9), ("A", 9), ("a", 3)))
    assert removes_rows(outcome(rows, **label), outcome(renamed, **label), True, True)
    assert not removes_rows(outcome(rows, **label), outcome(corrected, **label), True, True)
    assert not removes_rows(outcome(rows, **test), outcome(renamed, **test), False, False)
    assert removes_rows(outcome(rows, **test), outcome(renamed, **test), False, keeps_keys=True)
    assert removes_rows(outcome(rows, **test), outcome(rows[1:], **test), False, False)


def test_a_long_row_is_shown_by_its_key_and_what_changed():
    Row = namedtuple("Row", "shop address town takings")
    old = Row("S1", "a long way down " * 5, "Dent", 7.5)
    before, after = outcome([old]), outcome([old._replace(takings=9)])
    new = counterpart(before.sample[0], before, after)
    assert contrasted([before.sample[0], new]) == [
        "(shop='S1', takings=7.5, ...)",
        "(shop='S1', takings=9, ...)",
    ]


def test_an_output_is_followed_where_its_key_changes():
    before, after = outcome([(None, 3, 4), ("b", 3, 5)]), outcome([("b", 3, 5), ("a", 3, 4)])
    assert counterpart(before.sample[0], before, after).text == "('a', 3, 4)"


def test_the_question_is_about_a_failing_output_if_the_edits_disagree_on_one():
    before, one, other = (outcome([("a", a), ("b", b)]) for a, b in ((1, -2), (3, 2), (4, 6)))
    assert disagreement(before, [one, other], {"'b'"}) == ("('b', -2)", ["('b', 2)", "('b', 6)"])
    assert disagreement(before, [one, one], {"'b'"}) is None


def test_the_question_may_be_whether_an_output_should_exist():
    before, more = outcome([("a", 1)]), outcome([("a", 1), ("b", 2)])
    assert disagreement(before, [before, more], ()) == (ABSENT, [ABSENT, "('b', 2)"])


def test_a_rival_whose_results_are_far_from_the_usual_ones_is_none():
    usual, odd = Fix("a", 1, oddity=1), Fix("b", 1.5, oddity=20)
    assert believe([odd, usual]).recommended == [usual]
    assert not believe([odd, Fix("a", 1, oddity=10)]).recommended
    assert not believe([odd, Fix("a", 2, oddity=1)]).recommended


def test_an_edit_of_code_that_only_failing_records_run_has_no_rival_in_the_rest():
    sweeping, local = Fix("a", 1, keeps_records=False), Fix("b", 1.5, keeps_records=True)
    assert not believe([sweeping, local]).recommended
    local.is_confined = True
    assert believe([sweeping, local]).recommended == [local]


def test_a_rarer_edit_that_changes_the_type_or_sign_of_a_column_is_no_rival():
    common, rare = Fix("a", 1), Fix("b", 1.5, reshapes=True)
    assert believe([rare, common]).recommended == [common]
    common, rare = Fix("a", 1, reshapes=True), Fix("b", 1.5)
    assert believe([rare, common]).disagreeing == [common, rare]


@pytest.mark.parametrize(
    ("before", "after", "is_reshaped"),
    [(1.5, 2.5, False), (-1.5, 2.5, False), (1.5, -2.5, True), (1.5, 2, True), (None, 2, False)],
)
def test_what_reshapes_a_column(before, after, is_reshaped):
    outcomes = (summarise(Oracles(()), (), [("k", each)]) for each in (before, after))
    assert reshapes(*outcomes) == is_reshaped


@pytest.mark.parametrize(("last", "lacking"), [("Total,3", 0), ("c,3", 1)])
def test_no_repair_has_to_give_a_spreadsheets_row_of_totals(tmp_path, last, lacking):
    (file := tmp_path / "expected.csv").write_text(f"a,1\nb,2\n{last}\n")
    oracles = Oracles.parse(expected=str(file))
    found = summarise(oracles, (), [("a", 1), ("b", 2)])
    found.count_lacking(oracles)
    assert found.wrong == lacking
