import pytest

from bigdebug.runner.effects.sql import analyse, written_query


@pytest.mark.parametrize(
    "text",
    [
        "SELECT insert, update, delete FROM t -- DROP TABLE t",
        "/* INSERT INTO t */ (SELECT 'INSERT INTO t');",
        "WITH a (x) AS (SELECT 1), b AS (TABLE a) SELECT * FROM b",
        "WITH RECURSIVE a AS (VALUES 1) (SELECT * FROM a)",
        "WITH a AS (SELECT 1) (WITH b AS (TABLE a) SELECT * FROM b)",
        "FROM t |> WHERE x > 1 |> SELECT location, path",
        "SELECT /*+ BROADCAST(b) */ * FROM a JOIN b USING (k) WHERE x = :x AND y IN ({ys})",
        "SELECT java_method('java.util.UUID', 'randomUUID'), transform(xs, x -> x + 1) FROM t",
        "EXPLAIN INSERT INTO t SELECT 1",
        "SET spark.sql.shuffle.partitions=2",
        "USE warehouse",
        "SHOW TABLES LIKE 'a*'",
        "CACHE TABLE c AS SELECT 1",
        "create or replace global temp view v as select 1",
        "DECLARE VARIABLE n INT DEFAULT 1",
    ],
)
def test_queries_and_session_statements_are_harmless(text):
    assert analyse(text).is_harmless


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("-- use the warehouse\ninsert into db.t select 1", ["INSERT TABLE db.t"]),
        ("/* a /* nested */ select */ INSERT OVERWRITE TABLE t VALUES (1)", ["INSERT TABLE t"]),
        ("WITH a AS (SELECT 1) INSERT INTO `my db`.t TABLE a", ["INSERT TABLE my db.t"]),
        (
            "FROM s INSERT INTO a SELECT x INSERT INTO b SELECT y",
            ["INSERT TABLE a", "INSERT TABLE b"],
        ),
        ("DROP VIEW IF EXISTS v", ["DROP VIEW v"]),
        ("CREATE SCHEMA IF NOT EXISTS lake", ["CREATE DATABASE lake"]),
        ("CREATE TABLE t USING parquet AS SELECT * FROM a JOIN b USING (k)", ["CREATE TABLE t"]),
        ("CREATE TABLE t AS SELECT * FROM a JOIN b USING (k)", ["CREATE TABLE t"]),
        ("TRUNCATE TABLE t PARTITION (day = 1)", ["TRUNCATE TABLE t"]),
        ("MSCK REPAIR TABLE t", ["MSCK REPAIR TABLE t"]),
    ],
)
def test_what_a_statement_changes(text, changes):
    statement = analyse(text)
    assert not statement.unknown
    assert [f"{c.verb} {c.kind} {'.'.join(c.name)}" for c in statement.changes] == changes


@pytest.mark.parametrize(
    ("text", "spelled", "use"),
    [
        ("-- é\nINSERT OVERWRITE DIRECTORY 'out' USING csv SELECT 1", "'out'", "overwrite"),
        (
            'INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path "out") SELECT 1',
            '"out"',
            "overwrite",
        ),
        ("CREATE TABLE t (location INT) USING csv LOCATION 'out'", "'out'", "table"),
        (
            "CREATE TABLE t USING csv OPTIONS ('path' = 'out') AS SELECT path = 'x'",
            "'out'",
            "table",
        ),
        ("CREATE TEMP VIEW v USING csv OPTIONS (path 'out')", "'out'", "read"),
        ("SELECT * FROM parquet.`out` WHERE path = 'x'", "`out`", "read"),
    ],
)
def test_where_its_paths_are(text, spelled, use):
    statement = analyse(text)
    assert not statement.unknown
    assert [(text[p.start : p.end], p.text, p.use) for p in statement.paths] == [
        (spelled, "out", use)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "WITH s AS (SELECT 1) MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE",
        "WITH s AS (SELECT 1) DELETE FROM t",
        "UPDATE t SET x = 1",
        "VACUUM t",
        "CALL system.expire_snapshots('t')",
        "LOAD DATA INPATH 'in' INTO TABLE t",
        "EXECUTE IMMEDIATE 'DROP TABLE t'",
        "BEGIN DROP TABLE t; END",
        "SELECT 1; DROP TABLE t",
        "SELECT TRANSFORM (x) USING 'sh' AS y FROM t",
        "SELECT * FROM (SELECT reflect('java.lang.System', 'exit', 1))",
        "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:x') AS SELECT 1",
        "INSERT INTO IDENTIFIER(:name) SELECT 1",
        "INSERT INTO {frame} SELECT 1",
        "INSERT OVERWRITE DIRECTORY {out} USING csv SELECT 1",
        "CREATE TABLE t USING csv LOCATION {out} AS SELECT 1",
        "CREATE TABLE t USING csv LOCATION 'a' 'b' AS SELECT 1",
        "CREATE TABLE t USING csv OPTIONS (path concat('a', 'b')) AS SELECT 1",
        "CREATE TABLE t USING csv OPTIONS (`path` :out) AS SELECT 1",
        "CREATE MATERIALIZED VIEW v AS SELECT 1",
        "SELECT 'unclosed",
    ],
)
def test_anything_else_is_unknown(text):
    assert analyse(text).unknown


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("INSERT OVERWRITE TABLE t PARTITION (d = 1) (a, b) SELECT 1, 2", "SELECT 1, 2"),
        ("WITH s AS (SELECT 1) INSERT INTO t TABLE s", "WITH s AS (SELECT 1) TABLE s"),
        ("CREATE TABLE t STORED AS parquet AS (SELECT 1)", "(SELECT 1)"),
        ("INSERT INTO t VALUES (1)", None),
        ("CREATE VIEW v AS SELECT 1", None),
    ],
)
def test_the_query_that_a_statement_writes(text, query):
    found = written_query(text)
    assert (found and " ".join(found.split())) == query
