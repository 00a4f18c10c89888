"""The rows of a trial whose events are compared."""

from typing import NamedTuple

from ...analyzer.evidence.contrast import Subject
from ...analyzer.evidence.events.occurrence import Trial


class Comparison(NamedTuple):
    trial: Trial
    failing: list[Subject]  # the first is the one that the finding is about
    passing: list[Subject]
    noun: str = "wrong output"
    caveat: str = ""
    is_sampled: bool = False  # its rows stand for the run's, and have other values
    may_be_unwanted: bool = False  # the oracle only names the row, which perhaps should not exist
