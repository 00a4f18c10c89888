"""Whether the input lines traced from a row of each TPC-H query are enough to give that row.

DuckDB's extension supplies the data and the queries. DuckDB also judges: it runs each query on
nothing but the lines that the trace names.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from bigdebug import Refusal
from bigdebug.debugger.api.run import Run
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from corpus.running import stop_spark

from ..harness import Failed, Settings, note, table

SCALE = 0.02  # 120,000 line items; with fewer, some queries give no row or only a null
QUERIES = range(1, 23)
JOB = """\
from pathlib import Path
from pyspark.sql import SparkSession

here = Path(__file__).parent
spark = SparkSession.builder.master("local[2]").getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", "2")
for path in sorted(here.glob("*.csv")):
    schema = path.with_suffix(".schema").read_text()
    spark.read.csv(str(path), schema, header=True).createOrReplaceTempView(path.stem)
"""
QUERY = 'q{0} = spark.sql((here / "{0}.sql").read_text()); q{0}.collect()\n'


class Outcome(NamedTuple):
    query: int
    verdict: str  # exact, coarse or failed
    lines: int
    why: str = ""


def run(settings: Settings) -> Iterator[str]:
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as folder:
        outcomes = trace_queries(Path(folder), QUERIES)
    counts = Counter(each.verdict for each in outcomes)
    totals = ", ".join(f"{counts[each]} {each}" for each in ("exact", "coarse", "failed"))
    rows = ([each.query, each.verdict, f"{each.lines:,}", each.why] for each in outcomes)
    yield table(f"TPC-H at scale {SCALE}: {totals}", ["Query", "Trace", "Lines", "Why"], rows)


def trace_queries(folder: Path, numbers: Iterable[int], scale: float = SCALE) -> list[Outcome]:
    database = generate(folder, scale)
    texts = dict(database.sql("from tpch_queries()").fetchall())
    queries = {number: texts[number] for number in numbers}
    for number, text in queries.items():
        (folder / f"{number}.sql").write_text(text)
    (folder / "job.py").write_text(JOB + "".join(map(QUERY.format, queries)))
    stop_spark()
    stored = launch(folder / "job.py", [], Options(store=str(folder / "store"), linger=True))
    if stored.record.status:
        raise Failed("the queries did not run")
    with Run(stored) as opened:
        return [trace_query(opened, database, *query) for query in queries.items()]


def generate(folder: Path, scale: float) -> Any:
    """Writes each table with its schema. Its row of `rowid` 0 is on line 2."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(f"call dbgen(sf={scale})")
    for (name,) in database.sql("show tables").fetchall():
        database.table(name).write_csv(str(folder / f"{name}.csv"), header=True)
        columns = database.sql(f"describe {name}").fetchall()
        schema = ", ".join(f"{column} {kind}" for column, kind, *_ in columns)
        (folder / f"{name}.schema").write_text(schema.replace("VARCHAR", "STRING"))
    return database


def trace_query(opened: Run, database: Any, number: int, text: str) -> Outcome:
    note(f"query {number}")
    try:
        outputs = opened.records(f"q{number}")
        if not outputs:
            return Outcome(number, "failed", 0, "it has no row")
        chosen = outputs[len(outputs) // 2]
        inputs = chosen.inputs()
        (row,), lines = chosen.values(), inputs.page(0, len(inputs) or 1).rows
    except Refusal as refusal:
        return Outcome(number, "failed", 0, str(refusal))
    if not any(alike(row, each) for each in on_lines(database, text, lines)):
        return Outcome(number, "failed", len(lines), f"they do not give {row}")
    return Outcome(number, "exact" if inputs.exact else "coarse", len(lines))


def on_lines(database: Any, text: str, lines: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Temporary views hide the tables, for as long as this cursor lasts."""
    kept = defaultdict(list)
    for source, line, _ in lines:
        kept[Path(source).stem].append(str(line - 2))
    with database.cursor() as cursor:
        for (name,) in database.sql("show tables").fetchall():
            ids = f"select unnest(string_split('{' '.join(kept[name]) or -1}', ' '))::bigint"
            cursor.execute(f"create temp view {name} as from memory.{name} where rowid in ({ids})")
        rows: list[Any] = cursor.sql(text).fetchall()
    return rows


def alike(one: Iterable[Any], other: Iterable[Any]) -> bool:
    """Spark divides decimals to six places, and DuckDB as floats."""
    return all(
        math.isclose(a, b, rel_tol=0, abs_tol=1e-6)
        if isinstance(a, Decimal | float) and isinstance(b, Decimal | float)
        else a == b
        for a, b in zip(one, other, strict=True)
    )
