"""What probed functions did with one record."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import NamedTuple

from ...analyzer.display import cut, show
from ..sites import Site
from ..source import Splice, spliced
from .taps import Tap, Variable

VALUE_WIDTH = 60
SAMPLES = 3  # kept of each site
NOTHING = object()  # in place of a result that is not known
_NAMED = (ModuleType, FunctionType, BuiltinFunctionType, type)  # clearer by name than by value


class Taint(NamedTuple):
    """The operations that a value depends on."""

    data: frozenset[Site] = frozenset()  # those that computed it
    control: frozenset[Site] = frozenset()  # those that decided how
    parts: tuple["Taint", ...] = ()  # of each item, for a tuple that the code built

    @classmethod
    def of(cls, sites: Iterable[Site]) -> "Taint":
        return cls(frozenset(sites))

    def merged(self, other: "Taint") -> "Taint":
        """Returns the taint of a value that is made of both, or may be either."""
        if other is CLEAN or self is CLEAN:
            return other if self is CLEAN else self
        parts: tuple[Taint, ...] = ()
        if self.parts and len(self.parts) == len(other.parts):
            parts = tuple(map(Taint.merged, self.parts, other.parts))
        return Taint(self.data | other.data, self.control | other.control, parts)

    def plus(self, extra: "Taint") -> "Taint":
        """Returns this taint with `extra` added to the whole value and to each of its parts."""
        if extra is CLEAN:
            return self
        parts = tuple(part.plus(extra) for part in self.parts) if self.parts else ()
        return Taint(self.data | extra.data, self.control | extra.control, parts)

    def as_control(self) -> "Taint":
        return Taint(control=self.data | self.control)


CLEAN = Taint()


class SiteValues(NamedTuple):
    tap: Tap
    operands: list[tuple[ast.AST, object]]
    result: object = NOTHING


class Interruption(NamedTuple):
    """An operation that an exception cut short."""

    sample: SiteValues
    taint: Taint  # of its operands


@dataclass
class Spectrum:
    samples: dict[Site, list[SiteValues]] = field(default_factory=dict)  # the first few of each
    raised: dict[Site, Interruption] = field(default_factory=dict)  # innermost first, caught or not
    results: dict[ast.AST, Taint] = field(default_factory=dict)  # of the outermost functions
    variables: dict[Variable, Taint] = field(default_factory=dict)  # as last assigned

    @property
    def ran(self) -> list[Site]:
        """The sites that ran, in the order in which they first finished or raised."""
        return list(self.samples)

    @property
    def data(self) -> frozenset[Site]:
        return frozenset().union(*(taint.data for taint in self.results.values()))

    @property
    def control(self) -> frozenset[Site]:
        return frozenset().union(*(taint.control for taint in self.results.values()))

    def values(self, site: Site) -> list[str]:
        """Describes what the site computed, as in "-21.75 - 24 = -45.75".

        A mutable value is shown as it is now. A site that raised is shown only for that call.
        """
        samples = [self.raised[site].sample] if site in self.raised else self.samples.get(site, ())
        return list(dict.fromkeys(_describe(site, each) for each in samples))

    def last_values(self, site: Site) -> list[str]:
        """The same, for a site that raised after its value was noted, as an unpacking does."""
        samples = self.samples.get(site, ())
        if site in self.raised or len(samples) <= 1:
            return self.values(site)
        return [_describe(site, samples[-1])] if len(samples) < SAMPLES else []


def with_values(code: str, values: Iterable[Splice], offset: int) -> str:
    """Returns code that starts at `offset` on one short line, with values in place of operands."""
    lines = spliced(code, values, offset).splitlines()
    return cut(" ".join(map(str.strip, lines)), 3 * VALUE_WIDTH)


def _describe(site: Site, sample: SiteValues) -> str:
    result = "" if sample.result is NOTHING else show(sample.result, VALUE_WIDTH)
    if site.kind in ("constant", "captured", "construction", "unpacking"):
        return result
    module = sample.tap.body.module
    start, end = module.extent(site)
    operands = [
        Splice(*(module.grouped(node) if site.kind == "arithmetic" else span), shown)
        for node, value in sample.operands
        if start <= (span := module.span(node))[0] and span[1] <= end and span != (start, end)
        if not issubclass(type(value), _NAMED)
        if not (shown := show(value, VALUE_WIDTH)).startswith("<")
    ]
    text = with_values(site.code, operands, start)
    return f"{text} = {result}" if result and result != text else text
