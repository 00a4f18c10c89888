from support.diagnosing import blamed, findings, places, stored, texts

from bigdebug.debugger.pipeline import describe

PARSE = """
def parse(line):
    fields = line.split(",")
    return fields[0], int(fields[1])
pairs = sc.textFile("data.txt").map(parse)
"""
GOOD = [f"k{n % 5},{1 + n % 9}" for n in range(100)]


def test_every_cause_is_reported_in_one_pass(tmp_path):
    data = ["name,amount", *GOOD, "", "k1,x", "k2", "k3,y"]
    numbers, short = findings(stored(tmp_path, PARSE + "pairs.count()", data=data))
    assert (numbers.count, blamed(numbers), numbers.cause) == (3, "int(fields[1])", "ValueError")
    assert [each.line for each in numbers.inputs] == [1, 103, 105]
    assert not numbers.minimal  # each line crashes without the others
    assert (short.count, blamed(short), texts(short)) == (2, "fields[1]", ["", "k2"])
    assert short.inputs[0].path[-1].outcome == "raised"
    assert [(frame.file, frame.function) for frame in short.frames] == [("job.py", "parse")]


def test_a_record_is_counted_once_however_often_it_was_computed(tmp_path):
    job = PARSE + "pairs.count()\npairs.sortByKey().collect()"
    [finding] = findings(stored(tmp_path, job, data=[*GOOD, "k1,x"]))
    assert (finding.count, finding.minimal, finding.blame) == (1, True, "data")
    assert finding.operations[0].values == ["int('x')"]


def test_a_librarys_frames_are_left_out(tmp_path):
    job = 'import json\nsc.textFile("data.txt").map(lambda line: json.loads(line)["n"]).collect()'
    run = stored(tmp_path, job, data=['{"n": 1}', "{oops", '{"n": 2} x', '{"m": 1}'])
    broken, lacking = findings(run)
    assert (broken.count, blamed(broken), len(broken.frames)) == (2, "json.loads(line)", 1)
    assert (lacking.summary, places(lacking)) == ("KeyError: 'n'", [("data.txt", 4)])


def test_a_crash_after_a_shuffle_is_minimised(tmp_path):
    job = PARSE + "pairs.reduceByKey(min).mapValues(lambda least: 1 / least).collect()"
    [finding] = findings(stored(tmp_path, job, data=[*GOOD[:60], "k3,0", *GOOD[60:]]))
    assert (texts(finding), finding.minimal, finding.traced) == (["k3,0"], True, 21)
    assert blamed(finding) == "1 / least"


def test_a_crash_in_a_reducer_needs_what_was_merged_before(tmp_path):
    job = """
    pairs = sc.textFile("data.txt").map(lambda l: (l[:2], int(l[3:]) if l[3:] else None))
    pairs.reduceByKey(lambda a, b: a + b).collect()
    """
    [finding] = findings(stored(tmp_path, job, data=[*GOOD[:30], "k3,", *GOOD[30:]]))
    assert (blamed(finding), finding.minimal, len(finding.inputs)) == ("a + b", True, 2)
    assert texts(finding, "culprit") == ["k3,"]
    [witness] = texts(finding, "witness")
    assert finding.operations[0].values == [f"{witness[3:]} + None"]  # and no trial merge of ours


def test_what_made_the_operands_is_listed_next_nearest_first(tmp_path):
    job = PARSE.replace("int(fields[1])", "int(line[2].strip())") + "pairs.count()"
    [finding] = findings(stored(tmp_path, job, data=GOOD))
    assert [each.code for each in finding.operations[1:3]] == ["line[2].strip()", "line[2]"]


def test_a_crash_in_a_generator_over_a_partition(tmp_path):
    job = """
    def parse(lines):
        for line in lines:
            yield int(line[3:])
    sc.textFile("data.txt").mapPartitions(parse).sum()
    """
    [finding] = findings(stored(tmp_path, job, data=[*GOOD[:70], "k1,?", *GOOD[70:]]))
    assert (places(finding), blamed(finding)) == ([("data.txt", 71)], "int(line[3:])")


def test_a_failed_assert_leads_to_the_operation_that_broke_it(tmp_path):
    job = (
        PARSE
        + """
def checked(v):
    assert v > 0, "a price is positive"
    return v
pairs.mapValues(lambda v: v - 100 if v == 77 else v).mapValues(checked).collect()
"""
    )
    [finding] = findings(stored(tmp_path, job, data=[*GOOD, "k1,77"]))
    assert finding.summary == "AssertionError: a price is positive"
    assert finding.operations[0].line == 8 and finding.operations[1].code == "v - 100"


def test_a_record_that_is_no_pair_is_blamed_on_the_call(tmp_path):
    job = 'sc.textFile("data.txt").map(lambda l: l.split(",")).groupByKey().collect()'
    [finding] = findings(stored(tmp_path, job, data=[*GOOD, "a,b,c"]))
    assert (texts(finding), blamed(finding)) == (["a,b,c"], "groupByKey()")


def test_when_every_record_crashes_the_code_is_at_fault(tmp_path):
    job = 'sc.textFile("data.txt").map(lambda line: line.spilt(",")).collect()'
    [finding] = findings(stored(tmp_path, job, data=GOOD))
    assert (finding.blame, blamed(finding)) == ("code", "line.spilt")


def test_a_foreach_is_traced_but_never_repeated(tmp_path):
    job = PARSE + "pairs.foreach(lambda kv: print(1 / kv[1], file=open('log', 'a')))"
    run = stored(tmp_path, job, data=[*GOOD, "k1,0"])
    log = (tmp_path / "log").read_text()
    [finding] = findings(run)
    assert (texts(finding), finding.minimal) == (["k1,0"], False)
    assert (tmp_path / "log").read_text() == log


def test_a_run_that_stopped_names_its_record(tmp_path):
    job = PARSE + "pairs.reduceByKey(min).mapValues(lambda é: ('é', 1 / é)).collect()"
    [finding] = describe(stored(tmp_path, job, on_crash="stop", data=[*GOOD, "k3,0"])).findings
    first = finding.operations[0]
    assert (texts(finding), first.code, first.column) == (["k3,0"], "1 / é", 49)


def test_a_script_that_fails_on_the_driver_is_not_called_right(tmp_path):
    [finding] = findings(stored(tmp_path, PARSE + "pairs.count()\nraise SystemExit(3)", data=GOOD))
    assert "status 3" in finding.summary


def test_the_summary_lists_calls_with_their_variables_and_counts(tmp_path):
    job = PARSE + "least = pairs.reduceByKey(min).sortByKey()\nleast.collect()"
    steps = describe(stored(tmp_path, job, data=GOOD)).steps
    assert [(step.method, step.name, step.records) for step in steps] == [
        ("textFile", "", 100),
        ("map", "pairs", 100),
        ("reduceByKey", "", 5),
        ("sortByKey", "least", 5),
    ]
    assert [step.parents for step in steps[1:]] == [[step.step] for step in steps[:-1]]


def test_a_failed_unpacking_is_shown_with_its_value(tmp_path):
    job = """
    def parse(line):
        name, count = line.split(",")
        return name, count
    sc.textFile("data.txt").map(parse).collect()
    """
    [finding] = findings(stored(tmp_path, job, data=["a,1", "b,c,2", "d,3"]))
    assert finding.operations[0].code == 'name, count = line.split(",")'


def test_a_long_path_ends_at_the_step_that_raised(tmp_path):
    body = """
        numbers = sc.parallelize([70, 71])
        for _ in range(70):
            numbers = numbers.map(lambda n: n - 1)
        numbers.map(lambda n: 1 / n).collect()
    """
    [finding] = findings(stored(tmp_path, body))
    assert [each.outcome for each in finding.inputs[0].path][-2:] == ["value", "raised"]


def test_an_unpacking_in_a_loop_shows_the_value_that_raised(tmp_path):
    body = """
    def parse(line):
        for pair in line.split("&"):
            name, value = pair.split("=")
        return name, value
    sc.textFile("data.txt").map(parse).collect()
    """
    [finding] = findings(stored(tmp_path, body, data=["a=1&b=2"] * 9 + ["a=1&b=2=="]))
    assert finding.operations[0].values == ["['b', '2', '', '']"]
