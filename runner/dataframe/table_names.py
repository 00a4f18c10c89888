"""Lets a temporary view stand in for a table that SQL names with its database.

No view can be called `shop.sales`. So a replay calls it `sales`, and blanks `shop.` in the query.
"""

import contextlib
from collections.abc import Collection, Iterable

from sqlglot.errors import TokenError

from ..effects.sql import quoted, words_of

TableName = tuple[str, ...]
_DOT = "`.`"


def dotted(name: TableName) -> str:
    return ".".join(map(quoted, name))


def qualified(view: str) -> TableName:
    """Returns the parts of a name from `dotted`, if it has several."""
    return tuple(view.strip("`").split(_DOT)) if _DOT in view else ()


def replaceable(names: Iterable[TableName], text: str) -> tuple[TableName, ...]:
    """Returns those of a query's relations that a view can stand in for.

    A qualified one must be no path, be spelt out in the text, and have a last part of its own.
    """
    distinct = {tuple(map(str.lower, name)): name for name in names}
    lasts = [name[-1] for name in distinct]

    def is_plain(name: TableName) -> bool:
        is_alone = lasts.count(name[-1].lower()) == 1
        return is_alone and name[-1].isidentifier() and unqualified(text, [name]) != text

    return tuple(name for name in distinct.values() if not name[1:] or is_plain(name))


def unqualified(text: str, names: Collection[TableName]) -> str:
    """Puts spaces in place of their qualifiers, so that the rest of the text stays where it is."""
    words = []
    with contextlib.suppress(TokenError):  # its tables are then read as they are
        words = list(words_of(text))
    spelt = ["" if each.shape == "'" else each.text.lower() for each in words]
    for name in sorted(names, key=len, reverse=True):
        wanted = [word for part in name for word in (".", part.lower())][1:]
        for at in range(len(words)):
            if spelt[at : at + len(wanted)] == wanted:
                start, end = words[at].start, words[at + len(wanted) - 1].start
                blank = "".join(each if each.isspace() else " " for each in text[start:end])
                text = text[:start] + blank + text[end:]
    return text
