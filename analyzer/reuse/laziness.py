"""Whether a function may hand on an iterator, which whoever reads it first uses up."""

import ast
import enum
import itertools
from collections.abc import Iterator

from ..expressions import Definition, body_in

MAKERS = {
    *"""map filter zip iter reversed enumerate finditer reader DictReader merge StringIO BytesIO
    elements flat nditer ndenumerate ndindex iter_unpack iterencode iterweekdays itermonthdates
    itermonthdays itermonthdays2 itermonthdays3 itermonthdays4 hosts subnets address_exclude
    summarize_address_range collapse_addresses ndiff unified_diff context_diff compare
    get_grouped_opcodes from_iterable __iter__ __reversed__""".split(),
    *(name for name in vars(itertools) if not name.startswith("_") and name != "count"),
}
_NESTING = {"groupby", "tee"}  # their items hold iterators
_READERS = set(
    """list tuple set frozenset dict sorted sum min max any all next join extend update Counter
    deque OrderedDict fsum prod mean median reduce nlargest nsmallest fromiter bytes""".split()
)


class Laziness(enum.IntEnum):
    NONE = 0
    RESULT = 1  # it may return an iterator, whose items are none
    ITEMS = 2  # there may be an iterator anywhere in what it returns


def laziness(function: Definition) -> Laziness:
    """Returns where its result may hold an iterator. One used up at once does not count."""
    nodes = list(ast.walk(function))
    variables = {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return max(max(_walk(each, Laziness.ITEMS, variables)) for each in body_in(function))


def laziness_of_name(name: object) -> Laziness:
    """Returns the laziness of the library function of that name."""
    return Laziness.ITEMS if name in _NESTING else Laziness(name in MAKERS)


def _walk(node: ast.AST, here: Laziness, variables: set[str]) -> Iterator[Laziness]:
    """Yields the laziness of a node's parts. `here` is the node's own, if it is an iterator."""
    read: dict[ast.AST, Laziness] = {}
    children = list(ast.iter_child_nodes(node))
    yield Laziness.NONE
    match node:
        case ast.Lambda() | ast.FunctionDef():
            yield Laziness.ITEMS if laziness(node) else Laziness.NONE
            return
        case ast.Name(name) if name in variables:
            pass
        case ast.Name() | ast.Attribute() if _name(node) in MAKERS:
            yield Laziness.ITEMS
        case ast.Call(callee, arguments) if _name(callee) in MAKERS - _NESTING:
            yield here
            children = [*ast.iter_child_nodes(callee), *arguments, *node.keywords]
            read = dict.fromkeys(arguments, Laziness.NONE)
        case ast.Call(callee, [first, *others]) if _name(callee) in _READERS:
            if not others or _name(callee) not in ("min", "max"):
                read[first] = Laziness.NONE
        case ast.GeneratorExp():
            yield here
        case ast.Yield():
            yield Laziness.RESULT
        case ast.YieldFrom(source):
            yield Laziness.RESULT
            read[source] = Laziness.NONE
        case ast.Return(ast.expr() as result):
            read[result] = Laziness.RESULT
        case ast.For(iter=source) | ast.comprehension(iter=source) | ast.Starred(source):
            read[source] = Laziness.NONE
        case ast.Assign([ast.Tuple() | ast.List()], source):
            read[source] = Laziness.NONE
    for child in children:
        yield from _walk(child, read.get(child, Laziness.ITEMS), variables)


def _name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)
