"""A setting that could change a result is heeded, or the job goes to Spark, or it is refused."""

import pytest
from support.commands import assert_refused, bigdebug, python, write
from support.spark import launched

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.engines.spark.given_settings import first_setting
from bigdebug.runner.surface.context.defaults import default_settings

DELIMITER = "spark.hadoop.textinputformat.record.delimiter"
JOB = """\
import json, os
from pyspark import SparkConf, SparkContext, SparkFiles
from pyspark.sql import SparkSession
conf, builder = SparkConf(), SparkSession.builder
{}
spark = builder.config(conf=conf).master("local[2]").getOrCreate()
sc = spark.sparkContext
{}
"""
READ = "print(sc.textFile('in.txt').collect())"
READ_TEXT = "print(spark.read.text('in.txt').rdd.collect())"
SAVE = "sc.range(3).saveAsTextFile('out')"
SITE = "<configuration><property><name>{}</name><value>{}</value></property></configuration>"

IN_THE_SCRIPT = [
    f"conf.set('{DELIMITER}', ';')",
    f"conf.setAll([('spark.app.name', 'a'), ('{DELIMITER}', ';')])",
    f"builder = builder.config('{DELIMITER}', ';')",
    f"builder = builder.config(map={{'{DELIMITER}': ';'}})",
    f"for k, v in {{'{DELIMITER}': ';'}}.items(): conf.set(k, v)",
    f"given = {{}}; given['{DELIMITER}'] = ';'; conf.setAll(given.items())",
    f"def tune(c): c.set(key='{DELIMITER}', value=';')\ntune(conf)",
    f"SparkContext.setSystemProperty('{DELIMITER}', ';')",
    f"conf.set('spark.driver.extraJavaOptions', '-D{DELIMITER}=;')",
    f"os.environ['PYSPARK_SUBMIT_ARGS'] = '--conf {DELIMITER}=x pyspark-shell'",
    "conf.set('spark.hadoop.' + 'textinputformat.record.delimiter', ';')",
    "mine = SparkConf(); mine.setAll(json.load(open('settings.json')).items()); conf = mine",
]
AROUND_IT = [
    {"PYSPARK_SUBMIT_ARGS": f"--conf {DELIMITER}=x pyspark-shell"},
    {"PYSPARK_SUBMIT_ARGS": f"--conf={DELIMITER}=x pyspark-shell"},
    {"PYSPARK_SUBMIT_ARGS": f"-c {DELIMITER}=x pyspark-shell"},
    {"PYSPARK_SUBMIT_ARGS": f"--driver-java-options '-Da=b -D{DELIMITER}=x' pyspark-shell"},
    {"PYSPARK_SUBMIT_ARGS": "--properties-file home/conf/spark-defaults.conf pyspark-shell"},
    {"SPARK_SUBMIT_OPTS": f"-D{DELIMITER}=x"},
    {"SPARK_CONF_DIR": "home/conf"},
    {"SPARK_HOME": "home"},
    {"HADOOP_CONF_DIR": "hadoop"},
]


@pytest.fixture(autouse=True)
def files(in_tmp_path):
    write(".", "in.txt", "a;b\nc;d\n")
    write(".", "settings.json", f'{{"{DELIMITER}": ";"}}')
    write(".", "home/conf/spark-defaults.conf", f"# A comment\n{DELIMITER}  ;\n")
    write(".", "hadoop/core-site.xml", SITE.format("textinputformat.record.delimiter", ";"))


def run(given, body, engine="local"):
    write(".", "job.py", JOB.format(given, body))
    return launched(".", ["job.py"], engine=engine)


def need(given, body, *arguments):
    return first_setting({"job.py": JOB.format(given, body)}, arguments)


@pytest.mark.parametrize("given", IN_THE_SCRIPT)
def test_a_setting_in_the_script_is_found_beforehand_and_refused(given):
    assert need(given, READ).line == 5
    with pytest.raises(Refusal, match=f"job.py:.*lacks the setting {DELIMITER}.*--engine spark"):
        run(given, READ)


@pytest.mark.parametrize("environment", AROUND_IT, ids=str)
def test_a_default_is_found_beforehand_and_refused(environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert need("", READ).what == f"The setting {DELIMITER}"
    with pytest.raises(Refusal, match=f"lacks the setting {DELIMITER}"):
        run("", READ)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("spark.hadoop.mapreduce.input.fileinputformat.split.minsize", READ),
        ("spark.hadoop.a.setting.of.a.later.release", READ),
        ("spark.hadoop.fs.defaultFS", "sc.wholeTextFiles('in.txt').count()"),
        ("spark.hadoop.fs.s3a.endpoint", "sc.textFile('memory://in.txt').count()"),
        ("spark.files.ignoreCorruptFiles", READ),
        ("spark.hadoopRDD.ignoreEmptySplits", READ),
        ("spark.sql.files.maxPartitionBytes", READ_TEXT),
        ("mapreduce.input.pathFilter.class", READ_TEXT),
        ("spark.hadoop.validateOutputSpecs", SAVE),
        ("spark.hadoop.mapred.output.compress", "sc.range(3).saveAsPickleFile('out')"),
        ("spark.python.worker.module", "sc.range(3).count()"),
    ],
)
def test_what_could_change_a_result_does_not_pass(name, body):
    given = f"conf.set('{name}', 'x')"
    assert need(given, body).what == f"The setting {name}"
    with pytest.raises(Refusal, match=f"lacks the setting {name}"):
        run(given, body)


@pytest.mark.parametrize(
    "given",
    [
        "conf.set('spark.executor.memory', '1g').set('spark.myapp.threshold', 3)",
        "conf.set('spark.sql.files.maxPartitionBytes', 1).set('spark.python.worker.reuse', 'true')",
        "conf.set('spark.hadoop.fs.s3a.access.key', 'a')",
        "conf.set('spark.hadoop.fs.defaultFS', 'file:///')",
        "conf.set('spark.hadoop.validateOutputSpecs', 'false')",
        "TUNING = {'spark.ui.enabled': 0}\nfor k, v in TUNING.items(): conf.set(k, v)",
        "import contextvars; contextvars.ContextVar('a').set(os.getcwd())",
    ],
)
def test_what_cannot_change_the_reading_of_a_local_file_passes(given):
    assert need(given, READ) is None
    assert run(given, READ)[1] == "['a;b', 'c;d']\n"


def test_a_remote_setting_matters_once_a_url_is_an_argument():
    assert need("conf.set('spark.hadoop.fs.s3a.endpoint', 'x')", READ, "s3a://bucket/in")


def test_files_named_by_a_setting_are_added():
    body = "print(sc.range(1).map(lambda _: open(SparkFiles.get('in.txt')).read(3)).collect())"
    assert run("conf.set('spark.files', 'in.txt')", body)[1] == "['a;b']\n"


def test_defaults_are_read_as_java_reads_properties(in_tmp_path, monkeypatch):
    text = "\ufeffspark.a=1\r\n ! spark.b 2 \\\r\n\tspark.c : x\\\r\n  y \r\n"
    text += "spark.d\r# spark.f 1\rspark.e 5\r\nf 6"
    (in_tmp_path / "spark-defaults.conf").write_bytes(text.encode())
    monkeypatch.setenv("SPARK_CONF_DIR", ".")
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--conf spark.e=7 pyspark-shell")
    assert default_settings() == {"spark.a": "1", "spark.c": "xy", "spark.d": "", "spark.e": "7"}


def test_without_java_only_a_setting_that_matters_is_refused():
    no_java = {"PATH": "", "JAVA_HOME": ""}
    write(".", "job.py", JOB.format("conf.set(os.environ['NAME'], '1')", READ))
    assert bigdebug("run", "job.py", cwd=".", env=no_java | {"NAME": "spark.a"}).returncode == 0
    assert_refused(bigdebug("run", "job.py", cwd=".", env=no_java | {"NAME": DELIMITER}), DELIMITER)


ON_SPARK = """
hadoop = getattr(sc._jsc, 'hadoopConfiguration')()
print(sc.textFile('in.txt').collect())
hadoop.unset('textinputformat.record.delimiter')
late = sc.textFile('in.txt', 4)
hadoop.set('mapreduce.input.fileinputformat.split.minsize', '100')
print(late.glom().collect())
hadoop.unset('mapreduce.input.fileinputformat.split.minsize')
spark.conf.set('spark.sql.files.maxPartitionBytes', '3')
print(spark.read.text('in.txt').rdd.glom().collect())
hadoop.set('mapreduce.output.fileoutputformat.compress', 'true')
sc.range(3).saveAsTextFile('out')
print(sorted(name for name in os.listdir('out') if name[0] != '.'))
__import__('shutil').rmtree('out')
"""


@pytest.mark.spark
def test_a_job_with_settings_goes_to_spark_and_gives_what_spark_gives():
    """In JVMs of its own, as a JVM keeps the settings that it was started with."""
    write(".", "job.py", JOB.format(IN_THE_SCRIPT[-1], ON_SPARK))
    ours, plain = bigdebug("run", "job.py", cwd="."), python("job.py", cwd=".")
    assert ours.stdout == plain.stdout, ours.stderr + plain.stderr
    assert "['a', 'b\\nc', 'd\\n']" in ours.stdout and "part-00000.deflate" in ours.stdout
    assert "A setting with a computed name at job.py:5 needs Spark" in ours.stderr
    assert f"to heed {DELIMITER}" in ours.stderr


@pytest.mark.spark
def test_sparks_own_defaults_leave_the_reading_to_us(on_spark):
    url = "import fsspec; fsspec.filesystem('memory').pipe('in', b'x')\n"
    url += "print(sc.textFile('memory://in', 1).getNumPartitions())"
    text = READ_TEXT.replace("'in.txt'", "os.path.abspath('in.txt')")  # the JVM is shared
    folder, printed = run("", f"{READ}\n{text}\n{url}", engine="spark")
    assert [step.operator for step in folder.record.steps].count("Text") == 2
    assert printed.endswith("\n1\n") and not folder.record.notes
