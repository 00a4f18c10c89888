import pytest

from bigdebug.analyzer.verdict import Evidence as E
from bigdebug.analyzer.verdict import verdict


@pytest.mark.parametrize(
    ("evidence", "blame"),
    [
        (E.NONE, "undecided"),
        (E.ODD_RECORD, "data"),
        (E.OWN_PATH, "code"),
        (E.ALL_FAIL, "code"),
        (E.UNREADABLE_INPUT, "data"),
        (E.CUT_BY_LIMIT, "code"),
        (E.FIRST_LINE, "undecided"),
    ],
)
def test_one_piece_of_evidence(evidence, blame):
    assert verdict(evidence) == blame


@pytest.mark.parametrize("excuse", [E.FIRST_LINE, E.OWN_PATH, E.ALL_FAIL, E.NOT_REPRODUCED])
def test_an_odd_record_is_not_blamed_if_something_else_explains_it(excuse):
    assert verdict(E.ODD_RECORD | excuse) == "undecided"


def test_a_mechanism_outranks_a_comparison():
    assert verdict(E.OWN_PATH | E.DUPLICATE_KEY) == "data"
    assert verdict(E.ODD_RECORD | E.HAZARD) == "code"
    assert verdict(E.NOT_REPRODUCED | E.HAZARD) == "code"
    assert verdict(E.ODD_RECORD | E.SUSPECT_TABLE) == "undecided"


def test_among_mechanisms_a_hazard_comes_first():
    assert verdict(E.HAZARD | E.DUPLICATE_KEY | E.SUSPECT_TABLE) == "code"
    assert verdict(E.DUPLICATE_KEY | E.SUSPECT_TABLE) == "data"


def test_an_experiment_outranks_everything():
    assert verdict(E.ODD_RECORD | E.DUPLICATE_KEY | E.SMALL_FIX) == "code"
    assert verdict(E.OWN_PATH | E.HAZARD | E.ONLY_FILTERS_FIX) == "data"
