"""Writes an instrumented script, and reads the original back out of one.

Instrumenting only inserts text, so taking that text out gives the original to the byte.
"""

import ast
import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

from .sites import Module
from .source import Source, Splice, Unrewritable, spliced

HOOKS = "bigdebug.debugger.instrumented"
HEADER = """\
# Written by bigdebug-instrument. Do not edit it: edit the original, and instrument that again.
# `probe` marks each operation and `lineage` each step of the job, with its line in the original.
# They lie dormant: `start` takes them out, runs the job with lineage, stores the run and exits.
# `bigdebug debug` puts probes back for the few records that it replays.
from bigdebug.cli.instrumented import start as {start}
from {hooks} import lineage as {lineage}, probe as {probe}

{start}(
    __name__,
    __file__,
    originals={originals!a},
    digest="{digest}",
)

"""

_PROBED = frozenset({"arithmetic", "comparison", "boolean", "unary", "index", "attribute", "call"})
_LINEAGE = {
    **dict.fromkeys(("textFile", "wholeTextFiles", "binaryFiles", "parallelize"), "source"),
    **dict.fromkeys(("map", "flatMap", "filter", "mapValues", "flatMapValues", "keyBy"), "step"),
    **dict.fromkeys(("mapPartitions", "mapPartitionsWithIndex"), "step"),
    **dict.fromkeys(("reduceByKey", "foldByKey", "aggregateByKey", "combineByKey"), "shuffle"),
    **dict.fromkeys(("groupBy", "sortBy", "cogroup", "subtractByKey"), "shuffle"),
    **dict.fromkeys(("leftOuterJoin", "rightOuterJoin", "fullOuterJoin"), "shuffle"),
}


def digest_of(text: str) -> str:
    """Hashes a text in a way that ignores its line ends and its BOM."""
    return hashlib.sha256(re.sub("\r\n?", "\n", text).strip("\ufeff").encode()).hexdigest()[:16]


def instrumented(module: Module, originals: Sequence[str], notes: list[str]) -> str:
    """Returns the text with a header and hooks. `originals` are the paths to find the file at."""
    from .wrapping import Wrapping, wrap

    taken = set(re.findall(r"\w+", module.text))
    names = {name: _unused(name, taken) for name in ("start", "lineage", "probe")}
    by_chunk: dict[int, dict[ast.AST, list[Wrapping]]] = defaultdict(lambda: defaultdict(list))
    for node, holder, method in _hooks(module):
        line = module.place(module.span(node)[0])[0]
        by_chunk[module.chunk_at(line).first][node].append(Wrapping(names[holder], method, line))

    header = HEADER.format(
        hooks=HOOKS, originals=list(originals), digest=digest_of(module.text), **names
    )
    header = re.sub(r"\b(\w+) as \1\b", r"\1", header)
    at = module.starts[module.preamble]
    splices = [Splice(at, at, header.replace("\n", module.newline))]
    for first, wrappers in by_chunk.items():
        chunk = module.chunk_at(first)
        try:
            text = wrap(module.syntax(first), wrappers)
        except Unrewritable as error:
            notes.append(f"The statement at line {first} is left without hooks: {error}.")
        else:
            splices.append(Splice(module.starts[first - 1], module.starts[chunk.last], text))
    return module.bom + spliced(module.text, splices)


def original_of(source: Source) -> str | None:
    """Returns the text without its header and hooks, or None if it has no header."""
    body = source.tree.body
    imports = (at for at, each in enumerate(body[:-1]) if getattr(each, "module", "") == HOOKS)
    if (at := next(imports, None)) is None or not isinstance(hooks := body[at], ast.ImportFrom):
        return None
    first = max(hooks.lineno - 1 - HEADER[: HEADER.index("from {hooks}")].count("\n"), 0)
    last = min(first + HEADER.count("\n"), len(source.lines))
    splices = [Splice(source.starts[first], source.starts[last], "")]
    holders = {alias.asname or alias.name for alias in hooks.names}
    for node in ast.walk(source.tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name(holder)), [line, _]) if holder in holders:
                start, end = source.span(node)
                inside = source.span(line)[1] + len(", ")
                splices += [Splice(start, inside, ""), Splice(end - 1, end, "")]
    return source.bom + spliced(source.text, splices)


def _hooks(module: Module) -> list[tuple[ast.AST, str, str]]:
    """Lists the expressions to wrap, each with its hook's holder and method, inner ones first."""
    probes: list[tuple[ast.AST, str]] = [
        (node.value if isinstance(node, ast.AugAssign) else node, site.kind)
        for node, site in reversed(module.operations.items())
        if site.function and (site.kind in _PROBED or site.kind == "augmented")
        if not isinstance(getattr(node, "ctx", None), ast.Store) and not _is_dataflow(node)
    ]
    probes += [(test, "branch") for test, sites in module.branches.items() if sites[0].function]
    hooks = [(node, "probe", kind) for node, kind in probes]
    for node in module.operations:
        match node:
            case ast.Call(ast.Attribute(attr=method), [first, *_]) if method in _LINEAGE:
                hooks.append((first, "lineage", _LINEAGE[method]))
    return [hook for hook in hooks if _is_plain(module, hook[0])]


def _is_dataflow(node: ast.AST) -> bool:
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in _LINEAGE:
            return True
        node = node.func.value
    return False


def _is_plain(module: Module, node: ast.AST) -> bool:
    """Whether a wrapper needs no more parentheses, and is outside f-strings."""
    return not (
        isinstance(node, ast.Tuple | ast.Yield | ast.YieldFrom | ast.GeneratorExp | ast.Starred)
        or module.follows_word(module.span(node)[0])
        or any(isinstance(each, ast.JoinedStr) for each in module.ancestors(node))
    )


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
