"""Users' functions, frozen with all that they capture, as Spark freezes them."""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from .expressions import pure_expression
from .secrets.code import captured_by
from .secrets.masker import masker

Adapter = Callable[[FunctionType], None]
Namespaces = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Closure:
    pickled: bytes = field(repr=False)
    expressions: tuple[str | None, ...]  # each function's `pure_expression`

    @classmethod
    def freeze(cls, *functions: Callable[..., Any] | None) -> "Closure":
        return cls(dumps(functions), tuple(map(pure_expression, functions)))

    def thaw(
        self, namespaces: Namespaces | None = None, adapt: Adapter | None = None
    ) -> tuple[Any, ...]:
        """Returns fresh copies of the functions.

        Closures thawed with the same `namespaces` share module globals, as the functions of one
        Spark pipeline do. `adapt` may alter every function that was pickled by value.
        """
        functions: tuple[Any, ...] = loads(self.pickled, namespaces, adapt)
        return functions


def loads(
    pickled: bytes, namespaces: Namespaces | None = None, adapt: Adapter | None = None
) -> Any:
    unpickler = _Unpickler(pickled, {} if namespaces is None else namespaces)
    value = unpickler.load()
    if adapt:
        for function in unpickler.functions:
            adapt(function)
    return value


def holds_code(pickled: bytes) -> bool:
    """Whether some function in it was pickled by value."""
    return b"_make_function" in pickled


def dumps(value: object) -> bytes:
    """Pickles as cloudpickle does, but keeps the file names by which frames and sites are found."""
    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue()


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if type(value) is not CodeType:
            reduced = super().reducer_override(value)
            if type(value) is FunctionType and reduced is not NotImplemented:
                masker.learn_variables(captured_by(value))
            return reduced
        rebuild, fields = self.dispatch_table[CodeType](value)
        named = (value.co_filename if each == "<dynamic-code>" else each for each in fields)
        return rebuild, tuple(named)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, namespaces: Namespaces) -> None:
        super().__init__(io.BytesIO(pickled))
        self.namespaces = namespaces
        self.functions: list[FunctionType] = []

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is not cloudpickle.cloudpickle._make_function:
            return found

        def make_function(code: Any, namespace: dict[str, Any], *rest: Any) -> FunctionType:
            if "__file__" in namespace:
                namespace = self.namespaces.setdefault(namespace["__file__"], namespace)
            self.functions.append(found(code, namespace, *rest))
            return self.functions[-1]

        return make_function
