"""A diagnosis as it stands under pytest's message."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..api.diagnosis import Findings

BUDGET = 20.0  # seconds
# Nothing is stored or returned there, and the budget is fixed.
_ADVICE = re.compile(r"; `[^`\n]*` shows more$|\s+\([\w\s]*(--budget|`budget`)\)", re.MULTILINE)


def section(findings: "Findings") -> str:
    """Leaves out the advice that only a command or a notebook can follow."""
    return _ADVICE.sub("", findings.render()).rstrip()
