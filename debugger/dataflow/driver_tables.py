"""Tables that the driver made and a function read. Lineage cannot follow a value into one."""

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...analyzer.detectors.observations import Lookup
from ...rewriter import code
from ...rewriter.probes.spectrum import Spectrum
from ...rewriter.program import Program
from ...rewriter.sites import Site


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


def entries(program: Program, spectrum: Spectrum) -> Iterator[DriverValue]:
    for site in spectrum.ran:
        if site.kind == "captured" and (name := re.match(r"\w+", site.code)):
            yield DriverValue(name[0], site)


def lookups(program: Program, spectrum: Spectrum) -> Iterator[Lookup]:
    """Yields what the functions looked up in those tables."""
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
                    origin = entry.origin(program)
                    yield Lookup(entry.name, entry.definition, origin, values[table], values[key])
