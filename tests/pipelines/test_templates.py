"""Where a part of a query was written, whatever filled in its text."""

import jinja2
import pytest

from bigdebug.analyzer.sources import only_used, settings, statements
from bigdebug.rewriter.program import Program
from bigdebug.rewriter.relational.templates import Templates
from bigdebug.rewriter.source import Splice

QUERY = """\
-- takings; by {unit}
SELECT zone, sum(fare * {rate}) AS takings
FROM {table}
WHERE km > 0 AND {condition}
GROUP BY zone;
"""
FILLED = {"unit": "zone", "rate": 1.5, "table": "rides", "condition": "fare < 500"}
JINJA = """\
SELECT zone, sum(fare * {{ rate }}) AS takings FROM {{ table }}
WHERE km > 0
{% if night %} AND hour > 22 {% else %} AND hour < 22 {% endif %}
{# both ends #} GROUP BY zone
"""


def templates(files):
    return Templates(Program({f"/p/{name}": text for name, text in files.items()}, "/p"))


def written(files, query, part):
    start = query.rindex(part)
    for match in templates(files).matches(query):
        if span := match.written(start, start + len(part)):
            module = match.module
            return module.path[3:], *module.place(span[0]), module.text[slice(*span)]
    return None


@pytest.mark.parametrize("saved", [QUERY, "\ufeff" + QUERY.replace("\n", "\r\n")])
@pytest.mark.parametrize("kept", [slice(None), slice(1, None)], ids=["whole", "no comment"])
def test_a_part_of_a_formatted_file_has_its_line_and_column(saved, kept):
    query = "\n".join(QUERY.format(**FILLED).splitlines()[kept])
    files = {"q.sql": saved, "job.py": "CHEAP = 'fare < 500'"}
    assert written(files, query, "fare * 1.5") == ("q.sql", 2, 17, "fare * {rate}")
    assert written(files, query, "km > 0") == ("q.sql", 4, 6, "km > 0")
    assert written(files, query, "500") == ("job.py", 1, 16, "500")


@pytest.mark.parametrize("night, code, column", [(True, "hour > 22", 19), (False, "hour < 22", 44)])
def test_a_branch_of_a_jinja_template_is_found(night, code, column):
    query = jinja2.Template(JINJA).render(night=night, **FILLED)
    assert written({"q.sql.j2": JINJA}, query, code) == ("q.sql.j2", 3, column, code)
    assert written({"q.sql.j2": JINJA}, query, "fare * 1.5")[3] == "fare * {{ rate }}"


def test_constants_of_other_modules_that_were_joined_are_each_found():
    head, tail = (
        "WITH paid AS (SELECT * FROM rides WHERE fare > 0) ",
        "SELECT max(km) + 1 FROM paid",
    )
    files = {"a.py": f"HEAD = {head!r}", "b.py": f'"""{tail}"""\nTAIL = """\n{tail}\n"""'}
    assert written(files, head + tail, "fare > 0")[:2] == ("a.py", 1)
    assert written(files, head + tail, "max(km) + 1")[:2] == ("b.py", 3)


def test_nothing_is_named_where_two_texts_fit_or_none_does():
    query = QUERY.format(**FILLED)
    assert not written({"a.sql": QUERY, "b.sql": QUERY}, query, "km > 0")
    assert not written({"a.sql": QUERY.replace("sum", "avg")}, query, "km > 0")


def test_an_edit_of_the_template_gives_the_query_that_the_edited_template_would():
    start = QUERY.index("fare * {rate}")
    [match] = templates({"q.sql": QUERY}).matches(QUERY.format(**FILLED))
    edited = match.edited([Splice(start, start + 13, "fare / {rate}")])
    assert edited == QUERY.replace("fare *", "fare /").format(**FILLED)


def test_statements_end_at_semicolons_outside_strings_and_comments():
    sql = "-- a;\nSELECT ';', `b;`, 'it\\'s;' /* ; */ FROM t; ;\nSELECT /*+ HINT */ 2 -- end;"
    assert [sql[slice(*each)] for each in statements(sql)] == [
        "SELECT ';', `b;`, 'it\\'s;' /* ; */ FROM t",
        "SELECT /*+ HINT */ 2",
    ]


@pytest.mark.parametrize(
    "config",
    [
        "db:\n  password: 15  # was hunter2\n  host: secret.example\nrate: 15  # of hunter2\n",
        '[db]\npassword = "15"\nhost = "secret.example"\nrate = 15\n',
        '{"db": {"password": 15, "host": "secret.example"},\n"other": 3,\n\n"rate": 15}',
        "db: {password: 15, host: secret.example}\n\n\nrates: {rate: 15, hunter2: 4}",
    ],
)
def test_only_the_settings_in_use_are_kept_and_each_stays_in_its_place(config):
    kept = only_used(config, {"15"})
    assert not any(word in kept for word in ("password", "secret", "hunter2"))
    assert [(each.key, each.value) for each in settings(kept)] == [("rate", "15")]
    assert kept.split("\n")[3].index("15") == config.split("\n")[3].index("15")
