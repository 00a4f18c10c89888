"""Puts a setting among the suspects, beside the operation that computes with it."""

from collections.abc import Iterator

from ...analyzer.logical.expressions import Constant, Expression
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.ranking import place, suspect
from ...rewriter.relational.locating import Locator
from ...rewriter.relational.settings import Settings
from ...rewriter.sites import Site
from ..diagnosis.inquiry import Inquiry

# What these say of an operation, they say as much of the number that it was given.
_SHARED = ("spectrum", "spectrum_rank", "feeds", "alters", "birth", "admits", "contrast", "dropped")


def suspect_settings(inquiry: Inquiry) -> None:
    program, locator = inquiry.program, Locator(inquiry.program)
    if not (inquiry.dataflow and (settings := Settings(locator))):
        return
    uses = list(_uses(inquiry.dataflow.plan, locator, settings))
    for finding in (each for each in inquiry.report.findings if each.kind.endswith("output")):
        listed = {place(each): each for each in finding.operations}
        named = set()  # the items of a list on one line are one suspect
        for setting, users in uses:
            around = (listed.get(place(program.operation(each, 0))) for each in users)
            if (user := next(filter(None, around), None)) and (
                line := (setting.file, setting.line, place(user))
            ) not in named:
                named.add(line)
                shared = {name: user.features.get(name, 0) for name in _SHARED}
                own = suspect(finding, program.operation(setting, user.score), **shared)
                own.values = own.values or user.values
                own.evidence = own.evidence or f"{user.file}:{user.line} computes with this value"


def _uses(
    plan: LogicalPlan, locator: Locator, settings: Settings
) -> Iterator[tuple[Site, list[Site]]]:
    """Yields each setting with the sites around its use, the innermost first."""
    for node in plan.walk():
        for root in node.expressions:
            parents = {operand: each for each in root.walk() for operand in each.operands}
            for constant in (each for each in root.walk() if isinstance(each, Constant)):
                if setting := settings.of(constant):
                    around: list[Expression] = [constant]
                    while around[-1] in parents:
                        around.append(parents[around[-1]])
                    is_in_query = constant.location and constant.location.fragment
                    sites = [*map(locator.site, around)]
                    sites += [] if is_in_query else [locator.node_site(node)]
                    yield setting, list(filter(None, sites))
