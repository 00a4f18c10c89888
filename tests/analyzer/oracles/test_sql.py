import math
import pickle
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pytest
from pyspark.sql import Row

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.oracles.checks import Predicate
from bigdebug.analyzer.oracles.columns import names_key_alone, wrong_columns
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.analyzer.oracles.sql.evaluation import condition
from bigdebug.analyzer.oracles.sql.parsing import parse_condition
from bigdebug.analyzer.oracles.wanted import described
from bigdebug.reports.masking import MaskedCode

SCHEMA = """s string, n int, x double, d decimal(10,2), b boolean, day date, at timestamp,
    digits string, a array<int>, m map<string,int>, p struct<city:string,zip:int>,
    `unit price` int"""
MARCH, NOON = date(2026, 3, 1), datetime(2026, 3, 1, 12, 30, 5, 120000)
COLUMNS = {
    "s": ["Oslo", " a_%é\n", "", "ßİ\\"],
    "n": [7, -7, 0, 3],
    "x": [2.5, math.nan, -0.0, 0.1],
    "d": [Decimal(each) for each in ("17.10", "-0.05", "0.00", "0.10")],
    "b": [True, False, False, True],
    "day": [MARCH, date(2024, 2, 29), date(2025, 12, 31), MARCH],
    "at": [NOON, datetime(2024, 2, 29), NOON, datetime(2026, 3, 1)],
    "digits": ["07", " -7 ", "0", "1"],
    "a": [[1, 2], [None, 3], [0], [7, 7]],
    "m": [{"k": 1}, {}, {"k": None}, {"j": 2}],
    "p": [Row(city=c, zip=z) for c, z in (("Oslo", 1), (None, 2), ("", None), ("x", 3))],
    "unit price": [3, 0, -1, 9],
}
ROWS = [Row(**{name: [*cells, None][at] for name, cells in COLUMNS.items()}) for at in range(5)]
CONDITIONS = r"""
n BETWEEN 0 AND 1e6; x NOT BETWEEN 0 AND 2.5; s IS NULL; S is not null; n = 7; n <> 7; n != 7
n > 0 AND x > 1; n > 0 OR NULL; n > 0 AND NULL; NOT (n > 0 OR s = ''); NOT n = 7; !b; b IS NOT TRUE
b IS FALSE; b = 'true'; b > false; n <=> NULL; n IS DISTINCT FROM 7; n = NULL; (n > 0) IS NULL
n IN (7, 3); n NOT IN (7, NULL); s IN ('Oslo'); d IN (17.1, 0); (s, n) IN (('Oslo', 7), ('', 1))
x = x; x > 1e308; x = 0; x = 0.1; x = d; d = 17.1; d = 1.71e1; n * 0.1 = 0.7; n * 1e-1 = 0.7
d * 1.1 = 18.81; d / 3 > 5; d + x > 19; -d < 0; n / 2 = 3.5; n % 4 = -3; x % 2 = 0.5; d % 2 < 0
n DIV 2 = -3; d DIV 2 = 8; 7 / nullif(n, 0) = 1; n <> 0 AND 7 / n = 1; n - 1 - 1 = 5; n = 7L
digits = 7; digits = n; digits > 0.5; digits + 1 = 8; digits < '1'; digits IN (7, 1); s < 'a'
s LIKE 'Os%'; s NOT LIKE '_slo'; s LIKE '%\_\%%'; s LIKE '%!_!%__' ESCAPE '!'; s ILIKE 'os%'
s NOT LIKE '%!_%' ESCAPE '!'; s LIKE '%\\\\'; s = "Oslo"; s RLIKE '^[A-Z]\\w+$'; s RLIKE r'\s$'
s NOT RLIKE '(?i)oslo'; s LIKE ('O' || '%'); n LIKE '-%'; s = 'O\u0073lo'; s LIKE '%\n'
CASE WHEN n > 5 THEN b WHEN n < 0 THEN x > 0 END; CASE n WHEN 7 THEN 1 ELSE 2 END = 2
if(b, n, 0) = 0; coalesce(n, x, 1) = 1; nvl(s, 'none') = 'none'; isnan(x); isnull(n); isnotnull(n)
abs(d) = 0.05; round(x) = 3; round(d, 1) = -0.1; round(n, -1) = 10; floor(d) = -1; ceil(d) = 18
sqrt(n) > 2; greatest(n, 1, NULL) = 1; least(x, 1) = 1; length(s) = 6; LOWER(s) = 'oslo'
upper(s) LIKE 'SS%'; trim(digits) = '-7'; length(rtrim(s)) = 6; ltrim(s) LIKE 'a%'
substring(s, 2, 2) = 'sl'; substr(s, -2) = 'lo'; substr(s, 0, 1) = 'O'; substr(s, -6, 3) = 'O'
left(s, 2) = 'Os'; right(s, 9) = s; right(s, 0) = ''; s || n = 'Oslo7'; concat(d, b) = '17.10true'
replace(s, 'O') = 'slo'; replace(s, '', 'x') = s; instr(s, 'l') = 3; contains(s, '')
endswith(s, 'o')
startswith(s, 'O'); size(a) = 2; size(m) = 0; array_contains(a, 1); a[0] = 1; element_at(a, -1) = 2
m['k'] = 1; m.k IS NULL; element_at(m, 'j') = 2; p.city = 'Oslo'; P.ZIP > 1; `unit price` > 0; a = a
day = '2026-03-01'; day < DATE '2026-01-01'; day = at; day >= '2026-03-01 10:00:00'
at > '2026-03-01'
at < TIMESTAMP '2026-03-01 12:30:05.2'; year(day) = 2026; month(at) = 2; day(day) = 29
quarter(day) = 4; dayofweek(day) = 1; hour(at) = 12; minute(at) + second(at) = 35; to_date(at) = day
datediff(at, day) = 60; date_add(day, 1) = '2024-03-01'; date_sub(day, 1) = '2026-02-28'
day + 1 = '2026-01-01'; at - INTERVAL 1 DAY < day; day + INTERVAL 2 DAYS = '2026-03-03'
CAST(d AS INT) = 17; CAST(digits AS BIGINT) = -7; CAST(n AS STRING) = '7'; CAST(n AS BOOLEAN)
CAST(d AS DECIMAL(5, 1)) = -0.1; CAST(d AS DOUBLE) = x; CAST(b AS INT) = 1; date(at) = day
CAST(at AS STRING) = '2026-03-01 12:30:05.12'; string(at) = '2024-02-29 00:00:00'; d = 17.1BD
"""


@pytest.mark.spark
def test_conditions_give_what_spark_gives(on_spark, request):
    from pyspark.sql import SparkSession

    texts = [each.strip() for each in CONDITIONS.strip().replace("\n", ";").split(";")]
    spark = SparkSession.builder.master("local[1]").getOrCreate()
    request.addfinalizer(spark.stop)
    frame = spark.createDataFrame(ROWS, SCHEMA).coalesce(1)
    answers = zip(*frame.selectExpr(*texts).collect(), strict=True)
    scopes = [row.asDict() for row in frame.collect()]
    ours = {text: tuple(map(condition(parse_condition(text)), scopes)) for text in texts}
    assert ours == dict(zip(texts, answers, strict=True))


def holds(text, record):
    return pickle.loads(pickle.dumps(Predicate.parse("--test", text)))(record)


@pytest.mark.parametrize(
    ("text", "record"),
    [
        ("KEY = 'a' AND value BETWEEN 0 AND 5", ("a", 1)),
        ("value[1] IS NULL AND record[0] = 'a'", ("a", (1, None))),
        ("value = 3 AND value <> 2.5", np.int64(3)),
        ("value LIKE 'north,%'", "north,12"),
        ("city is null", {"City": None}),
        ("length(s) > 3 and year(day) == 2026", ROWS[0]),
        ("N > 0 and b == true", ROWS[0]),
        ("day > '2026-02-01'", ROWS[0]),
        ("s != 'Oslo'", ROWS[-1]),
        ("s in ('Oslo, Bergen')", ROWS[0]),
        ("true > false and null == 2", Row(true=1, false=0, null=2)),
        ("(lambda f: f(value))(abs) == 1", -1),
    ],
)
def test_sql_sees_the_same_names_and_python_keeps_its_meaning(text, record):
    assert holds(text, record)


@pytest.mark.parametrize("text", ["n BETWEEN 0 AND 9", "NOT n = 7", "s <> 'Oslo'", "0 <= n <= 9"])
def test_null_fails_a_test_and_is_neither_wrong_nor_the_missing_output(text):
    oracles = Oracles.parse(text, text, missing=text)
    assert [check.fails(ROWS[-1]) for check in oracles.checks] == [True, False]
    assert not oracles.missing[0](ROWS[-1])


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("n = ", "does not parse as Python .* or as SQL"),
        ("n = 1; n = 2", "does not parse"),
        ("s = 'open", "does not parse"),
        ("soundex(s) = 'a'", "SOUNDEX.* is not supported"),
        ("java_method('java.lang.System', 'exit', 1) = 0", "is not supported"),
        ("n IN (SELECT 1)", "is not supported"),
        ("s = 'it''s'", "is not supported"),
        ("DATE(at) < current_date", "is not supported"),
        ("to_date(s, 'dd/MM/yyyy') = day", "not supported with 2 arguments"),
        ("try_cast(s AS INT) = 1", "is not supported"),
        ("n = 0 AND cty IS NULL", "no column `cty`.* It can use .*unit price"),
        ("p.town = 'x'", "no field `town`"),
        ("s = 1", "'Oslo' cannot be read as a whole number"),
        ("b = 1", "no common type"),
        ("day = '01/03/2026'", "YYYY-MM-DD"),
        ("n / 0 = 1", "division by zero"),
        ("x || '' = '2.5'", "cannot be read as text"),
        ("d / 7 = 2.442857", "how Spark rounds"),
        (r"s RLIKE '\\p{Lu}'", "Java"),
        ("a[5] = 1", "no item 5"),
        ("`n` + 1", "neither true nor false"),
        ("s > 1", "TypeError"),
    ],
)
def test_what_spark_might_answer_otherwise_is_refused(text, phrase):
    with pytest.raises(Refusal, match=phrase):
        holds(text, ROWS[0])


def test_a_worker_needs_no_parser():
    code = "import pickle, sys; sys.modules['sqlglot'] = None; "
    code += "sys.exit(pickle.load(sys.stdin.buffer)(('a', 1)) + 6)"
    sent = pickle.dumps(Predicate.parse("--test", "value = 1"))
    assert subprocess.run([sys.executable, "-c", code], input=sent).returncode == 7


def test_the_clauses_of_sql_name_columns_and_keys():
    texts = [
        "S = 'Oslo' AND `unit price` BETWEEN 1 AND 5",
        "s LIKE 'Os%' AND day = DATE '2026-03-01'",
    ]
    complaint, key = Oracles.parse(wrong=texts).checks
    assert wrong_columns(complaint, ROWS[0]) == ["unit price"]
    assert (names_key_alone(complaint), names_key_alone(key)) == (False, True)
    (test,) = Oracles.parse("p IS NULL AND NOT year(at) < 2020").checks
    assert wrong_columns(test, ROWS[-1]) == ["at"]


def test_a_missing_output_is_sought_by_the_words_of_its_sql():
    text = "`the city` IN ('Oslo', 'Bergen') AND s LIKE 'ab%cd' AND d = 1.50 AND n > 99"
    assert described(Predicate.parse("--missing", text)).words == [
        "Oslo",
        "Bergen",
        "ab",
        "cd",
        "1.50",
    ]


@pytest.mark.parametrize(
    ("text", "masked"),
    [("north = 'Oslo'", "***** = ******"), ("city IS NULL OR n > 25", "**** IS NULL OR * > **")],
)
def test_a_redacted_condition_keeps_only_the_words_of_sql(text, masked):
    assert MaskedCode({}).expression(text) == masked
