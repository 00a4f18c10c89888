"""Compiles functions with probes, a top-level statement at a time, when first needed."""

import ast
from types import CodeType

from ...analyzer.errors import logger
from ..compiling import codes_by_function, compile_part
from ..constants import Constants
from ..sites import Module
from ..source import Chunk, FunctionNode, Unrewritable, parse
from .taps import Tap, TapPlanner

# A name in the rewritten text, and then a constant of the compiled code that the probe replaces.
# So probed code needs no global, and has no local that the original lacks.
PROBE = "_bigdebug_probe_"


class ProbedCode:
    def __init__(self, constants: Constants, notes: list[str]) -> None:
        self.taps: list[Tap] = []  # by the number in the wrapper
        self._constants = constants
        self._notes = notes
        self._chunks: dict[tuple[str, int], dict[FunctionNode, CodeType]] = {}

    def code(self, module: Module, function: FunctionNode, probe: object) -> CodeType | None:
        chunk = module.chunk_at(function.lineno)
        key = module.path, chunk.first
        if key not in self._chunks:
            self._chunks[key] = self._compile(module, chunk)
        code = self._chunks[key].get(function)
        return code and _connected(code, probe)

    def _compile(self, module: Module, chunk: Chunk) -> dict[FunctionNode, CodeType]:
        from ..wrapping import Wrapping, wrap

        functions = module.functions_in(chunk)
        try:
            syntax = module.syntax(chunk.first, exact=False)
            planner = TapPlanner(module, self._constants)
            for function in functions:
                planner.plan(function)
            wrappers = {
                node: [Wrapping(PROBE, "tap", self._number(tap), _old_value(tap)) for tap in taps]
                for node, taps in planner.wraps.items()
            }
            tree = parse(wrap(syntax, wrappers))
            _align(tree, ast.Module(chunk.statements, []))
            return codes_by_function(compile_part(tree, module), functions)
        except (Unrewritable, SyntaxError, ValueError, RecursionError, MemoryError) as error:
            logger.debug("A statement could not be probed.", exc_info=True)
            why = error if isinstance(error, Unrewritable) else "it cannot be rewritten"
            self._notes.append(
                f"The code at {module.path}:{chunk.first} ran without probes: {why}."
            )
            return {}

    def _number(self, tap: Tap) -> int:
        self.taps.append(tap)
        return len(self.taps) - 1


def _old_value(tap: Tap) -> str | None:
    """Returns the variable of an augmented assignment, whose old value the tap is also given."""
    return tap.variable[1] if tap.variable and tap.role == "bind" else None


def _align(new: ast.AST, old: ast.AST) -> None:
    """Gives the rewritten tree the original's positions, and checks that only wrappers differ."""
    match new:
        case ast.Call(ast.Attribute(ast.Name(name)) as method, [number, inner, *rest]) if (
            name == PROBE
        ):
            method.value = ast.Constant(PROBE)
            for part in (new, method, method.value, number, *rest):
                ast.copy_location(part, old)
            _align(inner, old)
        case _ if type(new) is not type(old):
            raise ValueError("the rewritten code differs")
        case _:
            ast.copy_location(new, old)
            for pair in zip(ast.iter_child_nodes(new), ast.iter_child_nodes(old), strict=True):
                _align(*pair)


def _connected(code: CodeType, probe: object) -> CodeType:
    def connect(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _connected(constant, probe)
        return probe if isinstance(constant, str) and constant == PROBE else constant

    return code.replace(co_consts=tuple(map(connect, code.co_consts)))
