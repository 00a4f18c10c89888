"""Tables that the driver made and a function read. Lineage cannot follow a value into one."""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...analyzer.display import show
from ...analyzer.mismatches import contrast, near_match
from ...analyzer.search.influence import Norm
from ...rewriter import code
from ...rewriter.probes.spectrum import Spectrum
from ...rewriter.program import Program
from ...rewriter.sites import Site

COMPARED = 2000  # values of a table


@dataclass(frozen=True)
class DriverValue:
    """The place where a value from the driver enters the job."""

    name: str
    definition: Site

    def is_read_by(self, site: Site) -> bool:
        return bool(re.search(rf"(?<![\w.]){self.name}\b", site.code))

    def origin(self, program: Program) -> str:
        where = f"{program.relative(self.definition.file)}:{self.definition.line}"
        return f"`{self.name}` is made on the driver and enters the job at {where}."


@dataclass(frozen=True)
class Lookup:
    entry: DriverValue
    words: str  # such as "rates['EUR'] is 108.0"
    doubt: str  # why that looks wrong, if it does


def entries(program: Program, spectrum: Spectrum) -> Iterator[DriverValue]:
    for site in spectrum.ran:
        if site.kind == "captured" and (name := re.match(r"\w+", site.code)):
            yield DriverValue(name[0], site)


def lookups(program: Program, spectrum: Spectrum) -> Iterator[Lookup]:
    """What the functions looked up in those tables."""
    for entry, site in itertools.product(entries(program, spectrum), spectrum.ran):
        source = code.of_site(program, site) if entry.is_read_by(site) else None
        match source and source.node:
            case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
                pass
            case ast.Compare(key, [ast.In() | ast.NotIn()], [table]):
                pass
            case _:
                continue
        if ast.unparse(table) in (entry.name, f"{entry.name}.value"):
            for sample in spectrum.samples[site]:
                values: dict[ast.AST, Any] = dict(sample.operands)
                if table in values and key in values:
                    yield from _lookup(entry, values[table], values[key])


def _lookup(entry: DriverValue, table: Any, key: Any) -> Iterator[Lookup]:
    if isinstance(table, list | tuple) and isinstance(key, int) and key in range(len(table)):
        table = dict(enumerate(table))
    if not isinstance(table, Mapping | set | frozenset | list):
        return
    if key not in table:
        doubts = [f"it has {contrast(key, each)}" for each in near_match(key, table)]
        yield Lookup(entry, f"`{entry.name}` lacks {show(key, 80)}", "".join(doubts))
    elif isinstance(table, Mapping):
        others = [value for each, value in itertools.islice(table.items(), COMPARED) if each != key]
        is_odd = len(others) > 1 and Norm(others).oddity(table[key]).striking
        doubt = f"others are like {show(others[len(others) // 2], 80)}" if is_odd else ""
        words = f"`{entry.name}` holds {show(table[key], 80)} for {show(key, 80)}"
        yield Lookup(entry, words, doubt)
