"""The accuracy benchmark's own judgement: it must accept right answers and refuse wrong ones."""

import difflib

import pytest

import corpus
from benchmarks import cases, scoring
from benchmarks.mutants import STRUCTURAL, mutants


@pytest.fixture
def known(tmp_path):
    def known(subject, fault):
        every = cases.cases(corpus.subject(subject), tmp_path, None, seed=0)
        return next(case for case in every if case.name == f"{subject}/{fault}")

    return known


def operations(variant, *codes):
    lines = list(enumerate(variant.script.read_text().splitlines(), 1))
    places = [next((n, text.index(code)) for n, text in lines if code in text) for code in codes]
    return {
        "operations": [
            {"file": "job.py", "line": line, "column": column, "code": code}
            for (line, column), code in zip(places, codes, strict=True)
        ]
    }


def inputs(source, *lines):
    return {"inputs": [{"source": source, "line": n, "text": "", "role": "culprit"} for n in lines]}


def repair(variant, old, new):
    before = variant.script.read_text()
    texts = [text.splitlines(keepends=True) for text in (before, before.replace(old, new))]
    return {"repairs": [{"diff": "".join(difflib.unified_diff(*texts, "a/job.py", "b/job.py"))}]}


@pytest.mark.parametrize(
    ("codes", "place"),
    [
        (["fields[2]", "hours < 0", "hours - 24"], 3),
        (["hours - 24"], 1),
        (["24"], None),
        (["return hours - 24"], None),
    ],
)
def test_only_the_faulty_expression_counts(known, codes, place):
    case = known("flights", "midnight")
    assert scoring.rank(case.variant, case.target, operations(case.variant, *codes)) == place


def test_minimal_means_failing_with_no_line_to_spare(known):
    variant = known("snowfall", "inches").variant
    [(source, culprit)] = variant.added
    lines = variant.inputs[0].read_text().splitlines()
    first, second, *_ = (
        n
        for n, text in enumerate(lines, 1)
        if n != culprit and text[:3] == "995" and "/1993" in text
    )
    assert scoring.is_minimal(variant, inputs(source, culprit, first))
    assert not scoring.is_minimal(variant, inputs(source, culprit, first, second))
    assert not scoring.is_minimal(variant, inputs(source, culprit))
    assert scoring.names_culprit(variant, inputs(source, culprit))
    assert not scoring.names_culprit(variant, inputs(source, culprit, first))


def test_a_record_that_the_driver_gives_is_an_input_too(tmp_path):
    fault = corpus.Fault("late-start", "[(0, 0)]", "[(0, 1)]")
    variant = corpus.write(corpus.subject("breadth_first"), tmp_path, fault, lines=20)
    start, edge = inputs("parallelize", 1), inputs("edges.txt", 1)
    assert scoring.is_minimal(variant, start)
    assert not scoring.is_minimal(variant, edge)
    assert not scoring.is_minimal(variant, {"inputs": start["inputs"] + edge["inputs"]})


@pytest.mark.slow
def test_a_sign_is_part_of_a_number_and_an_operation_on_a_name():
    found = {each.fault.operation for each in mutants(corpus.subject("accident_visibility"))}
    assert {"-0", "reading[:-0]"} <= found and "0" not in found
    assert "-actual" in {each.fault.operation for each in mutants(corpus.subject("smacof"))}


def test_each_example_of_a_crash_must_crash_alone(tmp_path):
    fault = corpus.Fault("every-line", "flight[1]", "flight[2]", symptom="crash")
    variant = corpus.write(corpus.subject("flights"), tmp_path, fault, lines=20)
    examples = inputs("flights.csv", 1, 2) | {"kind": "crash", "minimal": False}
    assert scoring.is_minimal(variant, examples)
    assert not scoring.is_minimal(variant, examples | {"minimal": True})

    variant = corpus.write(corpus.subject("flights"), tmp_path, "cancelled", lines=20)
    assert not scoring.is_minimal(variant, examples | inputs("flights.csv", 1, 13))


def test_a_repair_must_give_the_correct_outputs_not_just_pass(known):
    variant = known("flights", "midnight").variant
    assert scoring.repair_is_right(variant, repair(variant, "hours - 24", "24 + hours"))
    assert not scoring.repair_is_right(variant, repair(variant, "hours - 24", "abs(hours)"))
    assert not scoring.repair_is_right(variant, {"repairs": [{"diff": "not a diff"}]})


def test_a_mutant_keeps_its_meaning_when_it_needs_brackets():
    texts = [mutant.fault.new for mutant in mutants(corpus.subject("pagerank"))]
    assert any("(1 - DAMPING) * (DAMPING * total)" in text for text in texts)


def test_faults_are_injected_into_sql_text():
    subject = corpus.subject("payroll")
    query = subject.sources()["job.py"].split('"""')[-2]
    still_quoted = [each for each in mutants(subject) if '.sql("""' in each.fault.new]
    within = [each for each in still_quoted if query not in each.fault.new]
    assert {"operator", "function"} <= {each.kind for each in within}
    assert all(each.fault.operation in each.fault.new.split('"""')[-2] for each in within)


def test_mutants_are_distinct_and_of_both_sorts():
    flights = corpus.subject("flights")
    found = list(mutants(flights))
    texts = {mutant.fault.new for mutant in found}
    assert len(texts) == len(found)
    assert flights.sources(flights.fault("midnight"))["job.py"] not in texts
    assert {mutant.kind in STRUCTURAL for mutant in found} == {True, False}


@pytest.mark.slow
def test_over_a_hundred_injected_faults_change_the_output(tmp_path):
    injected = [
        case
        for subject in corpus.subjects("rdd")
        for case in cases.cases(subject, tmp_path / subject.name, 300, seed=0)
        if case.group in (cases.SMALL, cases.LARGE)
    ]
    assert len(injected) >= 100
    for case in injected[::10]:
        assert not corpus.same(corpus.outputs(case.variant), corpus.expected(case.variant))
