"""What is known of a step's functions."""

import ast
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from ..expressions import parse, statements_of, substitute
from .fingerprints import LITERALS, Fingerprint, Fingerprinter, Imported, captured, digest
from .laziness import Laziness
from .terms import without_f_strings

LONGEST_TERM = 2000  # characters


@dataclass(frozen=True)
class FunctionFacts:
    digest: str = ""
    doubt: str | None = None
    mutates: bool = False
    # What the first function returns for `a`. A captured value is named after its fingerprint,
    # and so is the function itself if its source is more than an expression.
    term: str = "a"
    variables: dict[str, str | None] = field(default_factory=dict)  # those names' variables
    creates: bool = True  # false if the first function is None, as `reduceByKey` leaves it
    keeps_state: bool = False
    laziness: Laziness = Laziness.NONE
    held: frozenset[str] = frozenset()
    shares: bool = False  # it reaches something that outlives a task in its worker
    size: int = 0  # bytes of all that it reaches
    imported: Imported | None = None  # from the user's modules
    libraries: Imported | None = None
    broadcasts: tuple[int, ...] = ()  # their keys

    def bindings(self, function: Any) -> dict[str, Any]:
        """Returns the values of the term's names, from a copy of the function."""
        return {
            name: _variables(function)[variable] if variable else function
            for name, variable in self.variables.items()
        }

    def describe(self, function: Any, fingerprinter: Fingerprinter) -> bool:
        """Whether they are true of this copy of the function."""
        if examine([function], fingerprinter).digest == self.digest:
            return True
        # The script's own code came with the copy, though its old source is gone.
        if getattr(function, "__module__", "") != "__main__" or None in self.variables.values():
            return False
        names = fingerprinter.of(function).names
        bound = self.bindings(function).items()
        return all(name.endswith(fingerprinter.of(value, names).digest) for name, value in bound)


def examine(functions: Sequence[Any], fingerprinter: Fingerprinter) -> FunctionFacts:
    whole = fingerprinter.of(tuple(functions))
    is_readable = len(functions) == 1 and not whole.doubt
    facts = _from_source(functions[0], whole, fingerprinter) if is_readable else None
    return reaching(facts or _opaque(whole, functions[0] is not None), whole, fingerprinter)


def reaching(
    facts: FunctionFacts, whole: Fingerprint, fingerprinter: Fingerprinter
) -> FunctionFacts:
    """Returns the facts, with all that the fingerprint says of what the step reaches."""
    facts = dataclasses.replace(
        facts,
        doubt=whole.doubt,
        laziness=whole.laziness,
        held=whole.held,
        shares=whole.shares,
        size=whole.size,
    )
    if whole.doubt:
        return facts
    return dataclasses.replace(
        facts,
        imported=fingerprinter.imported(whole.imports, whole.names),
        libraries=fingerprinter.imported(whole.libraries, whole.names),
        broadcasts=tuple(dict.fromkeys(whole.broadcasts)),
    )


def _opaque(whole: Fingerprint, creates: bool) -> FunctionFacts:
    name = f"value_{whole.digest}"
    # A reducer that changes a key's first value changes it for any other key that shares it.
    keeps_state = whole.keeps_state or (whole.mutates and not creates)
    return FunctionFacts(
        whole.digest, None, whole.mutates, f"{name}(a)", {name: None}, creates, keeps_state
    )


def _from_source(
    function: Any, whole: Fingerprint, fingerprinter: Fingerprinter
) -> FunctionFacts | None:
    if whole.mutates or whole.laziness or not isinstance(function, FunctionType):
        return None
    code = function.__code__
    if code.co_argcount - len(function.__defaults__ or ()) != 1:
        return None
    if not (statements := statements_of(code)) or not (body := _as_expression(statements)):
        return None
    names: dict[str, ast.expr] = {code.co_varnames[0]: parse("a")}
    variables: dict[str, str | None] = {}
    for variable, value in _variables(function).items():
        if type(value) in LITERALS and value == value and repr(value) not in ("inf", "-inf"):
            names[variable] = parse(repr(value))
        else:
            found = fingerprinter.of(value, whole.names)
            kind = "members" if _holds_literals(value) else "value"
            names[variable] = parse(f"{kind}_{found.digest}")
            variables[f"{kind}_{found.digest}"] = variable
    term = ast.unparse(substitute(body, names))
    if len(term) > LONGEST_TERM or "._" in term:  # a private name may be mangled
        return None
    return FunctionFacts(digest(term), None, False, term, variables)


def _holds_literals(value: Any) -> bool:
    """Whether it is a container of literals, in which a look-up cannot raise."""
    is_container = type(value) in (set, frozenset, dict, list, tuple)
    return is_container and set(map(type, value)).issubset(LITERALS)


def _variables(function: FunctionType) -> dict[str, Any]:
    defaults = zip(function.__code__.co_varnames[1:], function.__defaults__ or (), strict=False)
    return captured(function) | dict(defaults)


def _as_expression(statements: list[ast.stmt]) -> ast.expr | None:
    """Assignments and a `return` as `(assigned, ..., returned)[-1]`, since any might raise."""
    values: dict[str, ast.expr] = {}
    evaluated: list[ast.expr] = []
    for statement in map(without_f_strings, statements):
        match statement:
            case ast.Return(ast.expr() as result):
                result = substitute(result, values)
                return (
                    ast.Subscript(ast.Tuple([*evaluated, result]), parse("-1"))
                    if values
                    else result
                )
            case ast.Assign([ast.Name(name)], value):
                evaluated.append(substitute(value, values))
                values[name] = evaluated[-1]
            case ast.Assign([ast.Tuple(targets)], value):
                whole = ast.unparse(substitute(value, values))
                evaluated.append(parse(f"unpacked({whole}, {len(targets)})"))
                for at, target in enumerate(targets):
                    if not isinstance(target, ast.Name):
                        return None
                    values[target.id] = ast.Subscript(evaluated[-1], parse(str(at)))
            case _:
                return None
        if len(ast.unparse(evaluated[-1])) > LONGEST_TERM:
            return None
    return None
