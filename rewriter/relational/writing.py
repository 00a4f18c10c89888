"""Writes a mutation of the plan as an edit of the source, in PySpark or in SQL."""

from ...analyzer.logical.expressions import Expression
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import JoinOn, LogicalPlan
from ..edits.edit import Change, Edit
from ..sites import Site
from ..source import Unrewritable
from . import sql
from .locating import Locator
from .mutations import Mutation


def write(
    locator: Locator,
    mutation: Mutation,
    parent: Expression | LogicalPlan | None = None,
    site: Site | None = None,
) -> Edit | None:
    """Returns the edit, or None if the source has no place for it, as when the script computed it.

    `parent` holds the expression. By default the edit is reported at what it changes.
    """
    from . import pyspark  # which imports LibCST

    kind, size, old, new = mutation
    if isinstance(old, JoinOn) and isinstance(new, JoinOn) and old.keyword and old.how != new.how:
        site, old, new = locator.site(old.keyword), old.keyword, sql.join_keyword(new.how)
    try:
        if isinstance(old, Expression) and isinstance(new, Expression):
            if old.location and old.location.fragment:
                splices = sql.expression(locator, old, new, parent)
            else:
                splices = pyspark.expression(locator, old, new)
            site = site or locator.site(old)
        elif isinstance(old, LogicalPlan) and isinstance(new, LogicalPlan):
            splices, site = pyspark.node(locator, old, new), site or locator.node_site(old)
        else:
            assert isinstance(old, Invocation) and isinstance(new, Invocation)
            splices = pyspark.renamed(locator, old, new.method)
            site = site or locator.call_site(old)
    except Unrewritable:
        return None
    module = site and locator.program.module(site.file)
    return Change(kind, size, tuple(splices)).at(module, site, False) if site and module else None
