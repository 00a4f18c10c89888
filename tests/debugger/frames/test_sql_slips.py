import pytest

from bigdebug.debugger.frames import sql
from bigdebug.debugger.frames.omissions import Clues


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
