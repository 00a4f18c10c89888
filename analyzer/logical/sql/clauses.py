"""Makes queries that compute a SELECT's expressions beside its rows or its groups.

They are pieced together from the user's own text, as sqlglot would print some of it differently.
"""

from sqlglot import exp

from ..invocations import Invocation
from ..nodes import Context, Query
from .text import SqlText

JOIN_WORDS = ("INNER", "OUTER", "SEMI", "ANTI", "LEFT", "RIGHT", "FULL", "CROSS")

_CLAUSES = ("FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW", "QUALIFY")
_ENDINGS = (
    "ORDER BY",
    "SORT BY",
    "CLUSTER BY",
    "DISTRIBUTE BY",
    "LIMIT",
    "OFFSET",
    ";",
    "|>",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "MINUS",
)


class Clauses:
    def __init__(self, text: SqlText, select: exp.Select, call: Invocation) -> None:
        self._call, self._with = call, _common_tables(text, select)
        self._clauses: dict[str, str] = {}
        self._text, self._from = text, 0
        start = text.select_of(select)
        if any(text.word(index) == "?" for index in range(*text.all)):
            return  # leaving out a clause would shift the parameters
        while start is not None and text.word(start) in ("SELECT", *_CLAUSES):
            end = text.next_word(start, (*_CLAUSES, *_ENDINGS))
            self._clauses[text.word(start)] = text.code((start, end))
            self._from = start if text.word(start) == "FROM" else self._from
            start = end

    def after_where(self) -> Context:
        results = f"{self._clauses.get('SELECT')},"  # which GROUP BY may name
        groups = self._query(results, "FROM", "WHERE", "GROUP BY", "WINDOW")
        return Context(self._query("SELECT", "FROM", "WHERE", "WINDOW"), groups)

    def filtered(self) -> Query | None:
        """Gives the rows that WHERE keeps."""
        return self._query("SELECT *,", "FROM", "WHERE")

    def before(self, later: exp.Expr | None, opening: str = "SELECT") -> Query | None:
        """Reads the FROM clause up to that join or lateral view, or else all of it."""
        if later is None:
            return self._query(opening, "FROM")
        text, start, at = self._text, None, self._from
        words = ("JOIN", ",") if isinstance(later, exp.Join) else ("LATERAL",)
        while (at := text.next_word(at, words)) < min(text.anchors(later), default=0):
            start = at
        if start is None:
            return None
        while text.word(start - 1) in (*JOIN_WORDS, "NATURAL"):
            start -= 1
        return self._with_gap(opening, text.code((self._from, start)))

    def _query(self, opening: str, *names: str) -> Query | None:
        return self._with_gap(opening, " ".join(self._clauses.get(name, "") for name in names))

    def _with_gap(self, opening: str, after: str) -> Query | None:
        if "FROM" not in self._clauses or self._with is None:
            return None
        return Query(self._call, f"{self._with}{opening} ", f" {after}")


def _common_tables(text: SqlText, select: exp.Expr) -> str | None:
    """The WITH clause of those that the SELECT can name, or None if one cannot be placed."""
    tables: list[exp.Expr] = []
    inner, node = None, select
    while True:
        if isinstance(node, exp.With):
            tables[:0] = node.expressions[: inner.index if inner else 0]
        elif isinstance(node, exp.Query) and not isinstance(inner, exp.With):
            tables[:0] = node.ctes
        if not node.parent:
            break
        inner, node = node, node.parent
    found = []
    for table in tables:
        if not (name := text.anchors(table.args["alias"])):
            return None
        body = text.next_word(name[0], ("AS",)) + 1
        if text.word(body) != "(":  # AS may be left out, and a pipe's steps become tables too
            return None
        found.append(text.code((name[0], text.around(body + 1)[1] + 1)))
    return f"WITH {', '.join(found)} " if found else ""
