"""An edit of a file: the text that it changes, its kind and its size."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..sites import Module, Site
from ..source import Splice, spliced

Kind = str

# The kinds of edit that correct a slip, by exchanging or removing something that was written.
_SLIPS = frozenset(
    """boolean comparison constant count direction drop fitted index join method negation operator
    order outer reducer sibling side variable""".split()
)


@dataclass(frozen=True)
class Edit:
    """Two edits are equal if they make the same change, whichever site proposed them."""

    file: str
    splices: tuple[Splice, ...]
    site: Site = field(compare=False)
    kind: Kind = field(compare=False)
    size: float = field(compare=False)  # from 1, for the likeliest mistake, to about 6
    before: str = field(compare=False)  # the text that it replaces
    after: str = field(compare=False)
    swappable: bool = field(compare=False)  # false if the driver must run again to try it

    @property
    def discards(self) -> bool:
        """Whether it sets records or values aside, which can pass a test and fix nothing."""
        return self.kind in ("guard", "filter", "distinct", "choice")

    @property
    def is_arbitrary(self) -> bool:
        """Whether it tells rows with the same key apart by an order that Spark does not promise."""
        return self.kind in ("choice", "ties")

    @property
    def adds_code(self) -> bool:
        return self.kind not in _SLIPS


class Change(NamedTuple):
    kind: Kind
    size: float
    splices: tuple[Splice, ...]

    def at(self, module: Module, site: Site, swappable: bool) -> Edit:
        start, end = min(self.splices).start, max(splice.end for splice in self.splices)
        before = module.text[start:end]
        after = spliced(before, self.splices, start)
        return Edit(site.file, self.splices, site, self.kind, self.size, before, after, swappable)
