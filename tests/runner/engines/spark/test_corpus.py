"""The corpus gives the same outputs and findings on both engines."""

import pytest
from support.spark import launched
from support.subjects import oracles

import corpus
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

SUBJECTS = [*corpus.subjects("rdd"), *corpus.subjects("iterative")]


def observed(variant, engine):
    """All that a user can see of a run and of its diagnosis, but for times."""
    saved = variant.output
    folder, printed = launched(
        variant.folder, variant.command, engine=engine, on_crash="skip", reuse=False, workers=1
    )
    assert (folder.record.engine, folder.record.status) == (engine, 0)
    parts = [path.read_text() for path in sorted(saved.glob("part-*"))]
    if parts:
        saved.rename(saved.with_name(engine))
    report = diagnose(folder, oracles(variant), Options(mutation=False, workers=1))
    findings = [
        (each.kind, each.summary, each.count, each.traced, each.inputs, each.operations)
        for each in report.findings
    ]
    counts = [(step.operator, step.call, step.counts) for step in folder.record.steps]
    return {"printed": printed, "saved": parts, "counts": counts, "findings": findings}


@pytest.mark.spark
@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.name)
def test_outputs_counts_and_findings_are_the_same(subject, tmp_path, on_spark):
    variant = corpus.write(subject, tmp_path, next(iter(subject.faults), None))
    embedded = observed(variant, "local")
    assert embedded["printed"] or embedded["saved"]
    assert observed(variant, "spark") == embedded


def test_the_culprit_of_snowfall_is_found(engine, tmp_path):
    variant = corpus.write(corpus.subject("snowfall"), tmp_path, "inches")
    folder, _ = launched(tmp_path, variant.command, engine=engine, workers=1)
    report = diagnose(folder, oracles(variant), Options(mutation=False, workers=1))
    culprits = [each for each in report.findings[0].inputs if each.role == "culprit"]
    assert report.engine == engine
    assert [each.text for each in culprits] == list(variant.added.values())
