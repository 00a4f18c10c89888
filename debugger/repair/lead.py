"""How an earlier phase asks for a finding to be repaired."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...analyzer.findings import Finding
from ...analyzer.search.records import Records

if TYPE_CHECKING:
    from ...rewriter.edits.edit import Edit
    from ...rewriter.sites import Site
    from ..dataflow.protocol import Trial
    from ..diagnosis.inquiry import Inquiry


@dataclass
class Lead:
    """Every `Case` is searched without one. A lead for its finding adds to that search."""

    finding: Finding
    edits: Sequence["Edit | tuple[Edit, ...]"] = ()  # likeliest first
    sites: Sequence["Site"] = ()  # whose edits are searched, best first
    inputs: Records = field(default_factory=Records)  # a few that show the fault
    # A test beyond the oracles, of the patched script's run. It is pickled to another process.
    cured: Callable[["Inquiry"], bool] | None = None
    # Tries edits that are not `swappable` on some inputs, more cheaply than running the script.
    trial: Callable[[tuple["Edit", ...], Records], "Trial"] | None = None
