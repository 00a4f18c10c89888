"""Diagnoses a small job in this process, without mutants."""

import contextlib
import io
import textwrap

from support.commands import write

from bigdebug.analyzer.errors import OUR_ERROR
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

PRELUDE = 'from pyspark import SparkContext; sc = SparkContext("local[2]")\n'  # line 1


def stored(folder, body, on_crash="skip", **files):
    """Runs `body`, from line 2 of job.py, beside NAME.txt for each list of lines."""
    write(folder, "job.py", PRELUDE + textwrap.dedent(body).lstrip("\n"))
    for name, lines in files.items():
        (folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        options = Options(on_crash=on_crash, workers=1, store=str(folder / ".bigdebug"))
        return launch("job.py", options=options)


def findings(run, *tests, wrong=(), expected=None, **settings):
    """Those about wrong outputs and crashes."""
    oracles = Oracles.parse(tests, wrong, expected and str(expected))
    report = diagnose(run, oracles, Options(mutation=False, workers=1, **settings))
    assert not any(each.startswith(OUR_ERROR) for each in report.unchecked)
    return [each for each in report.findings if each.kind in ("wrong-output", "crash")]


def texts(finding, role=None):
    return sorted(each.text for each in finding.inputs if role in (None, each.role))


def places(finding):
    return sorted((each.source, each.line) for each in finding.inputs)


def blamed(finding):
    return finding.operations[0].code
