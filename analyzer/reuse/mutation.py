"""Whether a function may change anything that it did not make itself, by its syntax tree."""

import ast
import operator
from collections import defaultdict
from collections.abc import Iterator
from types import (
    BuiltinFunctionType,
    MethodDescriptorType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)

from ..expressions import Definition, body_in

_FUNCTIONS = set(
    """setattr delattr setitem delitem iadd iconcat ior iand isub imul ixor imod ipow itruediv
    ifloordiv ilshift irshift imatmul heapify heappop heappush heappushpop heapreplace insort
    insort_left insort_right copyto putmask put_along_axis fill_diagonal pack_into methodcaller
    update_wrapper""".split()
)
_METHODS = _FUNCTIONS | set(
    """add append appendleft at byteswap clear difference_update discard extend extendleft fill
    frombytes fromlist insert intersection_update itemset move_to_end place pop popitem popleft put
    read readline readlines register remove resize reverse rotate seek send set_seq1 set_seq2
    set_seqs setdefault setfield setflags sort subtract symmetric_difference_update truncate update
    write writelines writerow writerows __next__ __setitem__ __delitem__ __setattr__ __delattr__
    __iadd__ __ior__ __dict__""".split()
)
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_NEW_VALUES = (*_CONTAINERS, ast.Constant, ast.BinOp, ast.JoinedStr)
_SCOPES = (ast.Lambda, ast.FunctionDef)


def changes_in_use(value: object) -> bool:
    """Whether merely reading or calling it changes something, under whatever name it is held."""
    if isinstance(value, BuiltinFunctionType | MethodWrapperType):
        is_function = isinstance(value.__self__, ModuleType)
        return value.__name__ in (_FUNCTIONS if is_function else _METHODS)
    if isinstance(value, MethodDescriptorType | WrapperDescriptorType):
        return value.__name__ in _METHODS
    if isinstance(value, operator.methodcaller):
        return any(f"({name!r}" in repr(value) for name in _METHODS)
    return value is defaultdict or isinstance(value, Iterator | defaultdict)


def mutates(function: Definition) -> bool:
    nodes = [node for statement in body_in(function) for node in _in_scope(statement)]
    parameters = [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    own = _set_only_to(_CONTAINERS, nodes) - {*parameters}
    unshared = _set_only_to(_NEW_VALUES, nodes) - {*parameters}
    if getattr(function, "name", "") in ("__init__", "__post_init__"):
        own.update(parameters[:1])

    def is_own(node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in own

    def changes(node: ast.AST) -> bool:
        match node:
            case ast.Lambda() | ast.FunctionDef():
                return mutates(node)
            case ast.Global() | ast.Nonlocal() | ast.ClassDef() | ast.AsyncFunctionDef():
                return True
            case ast.AugAssign(target):
                return not (isinstance(target, ast.Name) and target.id in unshared)
            case ast.Attribute(whole, _, ast.Store() | ast.Del()):
                return not is_own(whole)
            case ast.Subscript(whole, _, ast.Store() | ast.Del()):
                return not is_own(whole)
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__"):
                return False
            case ast.Attribute(whole, name):
                return (name in _METHODS or name == "__init__") and not is_own(whole)
            case ast.Name(name):
                return name in _FUNCTIONS or name == "vars"
            case ast.Call(ast.Attribute(_, "partition"), [first, *_]):  # of text, or of an array
                return not isinstance(getattr(first, "value", None), str | bytes)
            case ast.Call(ast.Call(ast.Name("getattr"))):
                return True
            case ast.keyword(name):
                return name in ("out", "copy", "overwrite_input")  # NumPy's
        return False

    return any(map(changes, nodes))


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yields what `ast.walk` does, except the bodies of the functions that the node defines."""
    yield node
    for child in [node.args] if isinstance(node, _SCOPES) else ast.iter_child_nodes(node):
        yield from _in_scope(child)


def _set_only_to(kinds: tuple[type, ...], nodes: list[ast.AST]) -> set[str]:
    """Returns the local variables that are given nothing but the values of such expressions."""
    fitting: dict[ast.AST, str] = {}
    updated: set[ast.AST] = set()
    others: set[object] = set()
    for node in nodes:  # a statement comes before its targets
        match node:
            case ast.Assign([ast.Name(name) as target], value) if isinstance(value, kinds):
                fitting[target] = name
            case ast.AnnAssign(ast.Name(name) as target, _, value) if isinstance(value, kinds):
                fitting[target] = name
            case ast.AugAssign(target):
                updated.add(target)
            case ast.Name(name, ast.Store()) if node not in fitting and node not in updated:
                others.add(name)
            case ast.alias(name, other):
                others.add(other or name)
            case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler():
                others.add(node.name)
    return set(fitting.values()) - others
