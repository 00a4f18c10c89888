"""Every row of these files says which line it starts on, so a trace can be checked against it."""

import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest
from support.frames import frame_run, places

from bigdebug import Refusal

pytestmark = pytest.mark.spark

MANY = range(2, 402)
FILES = {
    "awkward.csv": b'\xef\xbb\xbfn,t\r\n2,"a,b"\r\n\r\n#no\r\n5,"c ""d"""\r\n \r\n7,\xff\r\n8,z',
    "late.csv": b"#note\n\nn,t\n4,a\n",
    "tall.csv": b'n,t\r\n2,"a\r\nb"\r\n\r\n5,"c\n\nd, \\"e"\r\n8,5" nail\r\n9,"f""g"\r\n10,h\r\n',
    "parts/one.csv": b"n,t\n2,one\n3,one\n",
    "parts/empty.csv": b"",
    "parts/two words.csv.gz": gzip.compress(b"n,t\n2,two\n\n4,two\n"),
    "long.csv": "".join(["n,t\n", *(f"{n},x\n" if n % 7 else "\n" for n in MANY)]).encode(),
    "bad.csv": b"1,a\nx,b\n3,c,extra\n4,d\n",
    "lines.json": b'{"n": 1}\n\n[{"n": 3}, {"n": 3}]\n[]\n  {"n": 5}\n{broken\n[1, 2]\n{"n": 8}\n',
    "array.json": b'[\n  {"n": 2,\n   "t": "]"},\n\n  {"n": 5}\n]\n',
    "plain.txt": b"1\n\n3\r\n4\r5",
    "odd.json": b"[{'n': 1}, {'n': 1}]\n{'n': 2}\n",
    "own.txt": b"1;1\n;2;\n3",
}
CSV = "spark.read.schema('n int, t string').options(header=True"
# The frame, and how many rows it has.
FRAMES = {
    "awkward": (f"{CSV}, comment='#').csv(here + 'awkward.csv')", 4),
    "late": ("spark.read.csv(here + 'late.csv', header=True, inferSchema=True, comment='#')", 1),
    "tall": (f"{CSV}, multiLine=True).format('csv').load(here + 'tall.csv')", 5),
    "parts": (f"{CSV}).csv(here + 'parts')", 4),
    "long": (f"{CSV}).csv(here + 'long.csv')", sum(1 for n in MANY if n % 7)),
    "dropping": ("spark.read.csv(here + 'bad.csv', 'n int, t string', mode='DROPMALFORMED')", 2),
    "lines": ("spark.read.json(here + 'lines.json').dropna(subset='n')", 5),
    "array": ("spark.read.option('multiLine', True).json(here + 'array.json')", 2),
    "plain": ("spark.read.text(here + 'plain.txt').toDF('n').filter(\"n != ''\")", 4),
    "table": ("spark.read.parquet(here + 'table.parquet')", 300),
    "listed": ("spark.createDataFrame([(1, 'a'), (2, None), (3, 'a')], 'n int, t string')", 3),
}
START = """
spark.conf.set("spark.sql.files.maxPartitionBytes", "1000")
lenient = spark.read.csv(here + "bad.csv", "n int, t string"); lenient.collect()
odd = spark.read.json(here + "odd.json"); odd.collect()
own = spark.read.text(here + "own.txt", lineSep=";"); own.collect()
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "parts").mkdir()
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    table = pyarrow.table({"n": range(1, 301)})
    pyarrow.parquet.write_table(table, folder / "table.parquet", row_group_size=70)
    steps = (f"{name} = {case[0]}; {name}.collect()\n" for name, case in FRAMES.items())
    with frame_run(folder, START + "".join(steps)) as (run, _):
        yield run, folder


@pytest.mark.parametrize("name", FRAMES)
def test_a_row_has_its_line(job, name):
    rows = job[0].records(name)
    lines = rows.inputs().page(0, 1000)
    assert len(rows) == FRAMES[name][1]
    assert [line for _, line, _ in lines] == [int(row.n) for row in rows]
    assert all(str(line) in text for _, line, text in lines)


def test_a_line_has_its_file_and_its_raw_text(job):
    run = job[0]
    assert places(run.records("parts").where("t == 'two'").inputs()) == {
        "two words.csv.gz:2",
        "two words.csv.gz:4",
    }
    assert run.records("tall")[1].inputs().values() == ['5,"c\n\nd, \\"e"']
    assert json.loads(run.records("table")[-1].inputs().values()[0]) == {"n": 300}
    assert [line for _, line, _ in run.records("own").inputs().page()] == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("file", "line", "numbers"),
    [
        ("long.csv", 400, [400]),
        ("tall.csv", 7, [5]),
        ("lines.json", 3, [3, 3]),
        ("table.parquet", 222, [222]),
    ],
)
def test_a_line_leads_to_its_rows(job, file, line, numbers):
    assert [row.n for row in job[0].line(file, line).outputs()] == numbers


@pytest.mark.parametrize("line", [1, 3, 4, 9])
def test_a_header_a_blank_and_a_comment_are_no_rows(job, line):
    with pytest.raises(Refusal, match=f"no line {line} of awkward.csv"):
        job[0].line("awkward.csv", line)


def test_the_parsed_row_is_shown_where_the_reader_lost_a_field(job):
    notes = job[0].records("lenient").inputs().page().notes
    assert [note.rpartition("/")[2] for note in notes] == [
        "bad.csv:2 was read as n=None, t='b'",
        "bad.csv:3 was read as n=3, t='c'",
    ]


def test_a_row_has_no_line_where_spark_reads_the_file_otherwise(job):
    assert places(job[0].records("odd").where("n == 2").inputs()) == {"odd.json, row:3"}


def test_changed_input_is_refused(job):
    run, folder = job
    run.close()
    (folder / "late.csv").write_text("n,t\n2,b\n")
    (folder / "parts" / "three.csv").write_text("n,t\n2,three\n")
    for name, file in ("late", "late.csv"), ("parts", "three.csv"):
        with pytest.raises(Refusal, match=file):
            run.records(name).inputs().page()
