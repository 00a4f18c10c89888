from collections import Counter

import pytest

from bigdebug.debugger.dataflow.dataframe import sql
from bigdebug.debugger.dataflow.dataframe.omissions import Clues


def likeliest(code):
    slip = min(sql.slips(code, Clues({})), key=lambda each: each.size)
    return code[: slip.span[0]] + slip.text + code[slip.span[1] :]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"started_at - ended_at"', '"ended_at - started_at"'),
        ('"ended_at - started_at"', '"ended_at + started_at"'),
        ('"flag - lagoon"', '"flag + lagoon"'),
        ("f\"datediff(trunc(a, 'MM'), {b})\"", "f\"datediff({b}, trunc(a, 'MM'))\""),
    ],
)
def test_the_likeliest_slip(written, meant):
    assert likeliest(written) == meant


def rewritten(code, clues):
    return {code[: s.span[0]] + s.text + code[s.span[1] :] for s in sql.slips(code, clues)}


NUMBERS = {"loan_id": "number", "amount": "number", "fee": "number"}
VALUES = {"amount": [5, None], "fee": [2, 3], "state": ["open", "Open ", "closed"]}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"SUM(l.amount)"', '"SUM(l.amount - fee)"'),
        ('"SUM(amount)"', '"SUM(fee)"'),
        ('"AVG(amount)"', '"AVG(coalesce(amount, 0))"'),
        ('"GROUP BY state"', '"GROUP BY trim(state)"'),
        ("\"state = 'close'\"", "\"state = 'closed'\""),
        ("\"to_date(day, 'yyyy-mm-dd')\"", "\"to_date(day, 'yyyy-MM-dd')\""),
    ],
)
def test_the_rows_suggest_what_was_left_out(written, meant):
    clues = Clues(NUMBERS | {"state": "string"}, Counter(["amount", "state"]), VALUES.__getitem__)
    assert meant in rewritten(written, clues)


def test_nothing_is_added_without_evidence():
    clues = Clues(NUMBERS, Counter(["amount", "fee"]), lambda _: [5, 6])
    assert {each.kind for each in sql.slips('"SUM(amount)"', clues)} == {"sibling", "variable"}
