"""PySpark jobs with generated input and known faults. See docs/details/corpus.md."""

from .answers import expected, holds, oracle, same
from .catalog import Fault, Subject, subject, subjects
from .running import outputs
from .variants import Variant, write

__all__ = [
    "Fault",
    "Subject",
    "Variant",
    "expected",
    "holds",
    "oracle",
    "outputs",
    "same",
    "subject",
    "subjects",
    "write",
]
