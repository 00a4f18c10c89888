"""The first and the last phase of a diagnosis against a baseline or a table."""

import contextlib
import weakref

from ...runner.stored import StoredRun
from ..diagnosis.inquiry import Inquiry
from ..repair.reruns import Reruns
from ..safety import forbid_effects
from .narrowing import narrow_change
from .truth import adopt_truth
from .versions import Versions

_versions: weakref.WeakKeyDictionary[StoredRun, Versions] = weakref.WeakKeyDictionary()


def compare(inquiry: Inquiry) -> None:
    run = inquiry.run
    if baseline := inquiry.options.against:
        forbid_effects()  # other code than the job's own is about to run
        reruns = run.held.enter_context(contextlib.closing(Reruns(inquiry, frozenset())))
        reruns.start()
        _versions[run] = Versions(inquiry, baseline, reruns)
        run.held.callback(_versions.pop, run)
    with inquiry.timed("inputs"):
        adopt_truth(inquiry, _versions.get(run))


def narrow(inquiry: Inquiry) -> None:
    if versions := _versions.get(inquiry.run):
        narrow_change(inquiry, versions)
