"""Lets a temporary view stand in for a table that SQL names with its database, or for a file.

No view can be called `shop.sales`. So a replay gives the view another name, and the query too.
"""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterable

from sqlglot.errors import TokenError

from ..effects.paths import local_path
from ..effects.sql import FILE_FORMATS, Word, quoted, words_of
from ..urls import absolute

TableName = tuple[str, ...]
_DOT = "`.`"
_OF_VIEWS = ("global_temp", "session")
_OF_ANOTHER_READ = {*"VERSION TIMESTAMP FOR SYSTEM_VERSION SYSTEM_TIME WITH".split()}
# Any other word after a table is its alias, or comes before that.
_AFTER_ALIAS = {
    *"WHERE GROUP HAVING WINDOW QUALIFY ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET UNION INTERSECT"
    " EXCEPT MINUS JOIN INNER LEFT RIGHT FULL CROSS SEMI ANTI NATURAL ON USING LATERAL PIVOT"
    " UNPIVOT SELECT INSERT , ) |>".split()
}


def dotted(name: TableName) -> str:
    return ".".join(map(quoted, name))


def qualified(view: str) -> TableName:
    """Returns the parts of a name from `dotted`, if it has several."""
    return tuple(view[1:-1].replace("``", "`").split(_DOT)) if _DOT in view else ()


def parts_of(name: str) -> TableName:
    return tuple(each.text for each in _words(name)[::2])


def may_be_a_view(name: TableName) -> bool:
    return len(name) < 2 or name[-2].lower() in _OF_VIEWS


def is_a_file(name: TableName) -> bool:
    return len(name) == 2 and name[0].lower() in FILE_FORMATS


def view_for(name: TableName) -> str:
    digest = hashlib.sha256(dotted(name).encode()).hexdigest()
    return f"bigdebug_table_{digest[:12]}" if name[1:] else name[0]


def replaceable(names: Iterable[TableName], text: str) -> tuple[TableName, ...]:
    """Leaves out the qualified names that the text does not spell out."""
    distinct = {_meant(name): name for name in names}
    return tuple(e for e in distinct.values() if not e[1:] or with_views(text, [e]) != text)


def with_views(text: str, names: Collection[TableName]) -> str:
    """Returns the query with their views in place of those tables."""
    words = _words(text) if (names := [each for each in names if each[1:]]) else []
    spelt = ["" if each.shape == "'" else each.text for each in words]
    shapes = [*(each.shape for each in words), ")"]
    edits = {}
    for name in names:
        for at in (at for at, word in enumerate(spelt) if word.lower() == name[0].lower()):
            after, before = at + 2 * len(name) - 1, shapes[at - 1]
            found, dots = tuple(spelt[at:after:2]), {*shapes[at + 1 : after : 2]}
            if before == "." or dots != {"."} or _meant(found) != _meant(name):
                continue
            span, alias = (words[at].start, words[after - 1].end), quoted(name[-1])
            if shapes[after] == ".":  # a column of it
                edits[span] = alias
            elif shapes[after] not in _OF_ANOTHER_READ:
                needs_alias = shapes[after] in _AFTER_ALIAS and before != "TABLE"
                edits[span] = f" {view_for(name)} " + f"AS {alias}" * needs_alias
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _meant(name: TableName) -> TableName:
    """A run may have read a file in scratch, where an edit of its query names the real place."""
    if is_a_file(name) and name[1]:
        return name[0].lower(), local_path(absolute(name[1], os.getcwd()))
    return tuple(map(str.lower, name))


def _words(text: str) -> list[Word]:
    with contextlib.suppress(TokenError):  # its tables are then read as they are
        return list(words_of(text))
    return []
