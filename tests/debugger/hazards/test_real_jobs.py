"""The corpus, and the examples that come with PySpark."""

import contextlib
import io

import pytest
from support.diagnosing import blamed
from support.examining import checked
from support.installation import installed

import corpus
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

pytestmark = pytest.mark.slow
SUBJECTS = corpus.subjects("rdd", "iterative")
NUMBERS = "".join(f"{n * 7 % 23} {n * 5 % 19}\n" for n in range(1, 60))
POINTS = "".join(
    f"{n % 2} " + " ".join(f"{n * k % 7 / 7}" for k in range(10)) + "\n" for n in range(40)
)
EXAMPLES = {
    "wordcount": (NUMBERS, "data.txt"),
    "sort": (NUMBERS, "data.txt"),
    "pagerank": (NUMBERS, "data.txt 3"),
    "kmeans": (NUMBERS, "data.txt 2 0.5"),
    "logistic_regression": (POINTS, "data.txt 2"),
    "pi": ("", "1"),
    "als": ("", "10 20 3 2 2"),
}


def findings(folder, script, arguments, missing=()):
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        run = launch(script, arguments, Options(on_crash="skip", workers=1, engine="local"))
        options = Options(mutation=False, workers=1)
        return checked(diagnose(run, Oracles.parse(missing=missing), options)).findings


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.name)
def test_a_correct_job_of_the_corpus_gives_no_finding(tmp_path, subject):
    script, *arguments = corpus.write(subject, tmp_path, None).command
    assert findings(tmp_path, script, arguments) == []


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # als uses numpy's matrix
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_of_pyspark_gives_no_finding(tmp_path, name):
    text, arguments = EXAMPLES[name]
    (tmp_path / "data.txt").write_text(text)
    script = installed("pyspark") / f"examples/src/main/python/{name}.py"
    assert findings(tmp_path, script, arguments.split()) == []


@pytest.mark.parametrize(
    ("subject", "fault"),
    [(s, f) for s in SUBJECTS for f in s.faults if f.symptom in ("hazard", "missing-output")],
    ids=lambda each: each.name,
)
def test_a_fault_of_the_corpus_is_found(tmp_path, subject, fault):
    script, *arguments = corpus.write(subject, tmp_path, fault.name).command
    [finding] = findings(tmp_path, script, arguments, [fault.missing] * bool(fault.missing))
    assert (finding.kind, blamed(finding)) == (fault.symptom, fault.operation)
