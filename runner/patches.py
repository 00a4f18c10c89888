"""Replaces attributes, such as those of PySpark's classes, for the length of a block."""

import contextlib
import functools
import os
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any


class Patches(contextlib.ExitStack):
    def replace(self, owner: Any, **members: Any) -> None:
        for name, member in members.items():
            if name in vars(owner):
                self.callback(setattr, owner, name, vars(owner)[name])
            else:
                self.callback(delattr, owner, name)
            setattr(owner, name, member)

    def add(self, items: list[Any], item: Any) -> None:
        items.append(item)
        self.callback(items.remove, item)

    def redirect(self, function: FunctionType, hook: Callable[[FunctionType], Any]) -> None:
        """Has its calls go to `hook(real)`. It stays the object that users may hold and compare."""
        code = function.__code__
        real = FunctionType(
            code, function.__globals__, None, function.__defaults__, function.__closure__
        )
        real.__kwdefaults__ = function.__kwdefaults__
        functools.update_wrapper(real, function)
        del real.__wrapped__  # type: ignore[attr-defined]
        self.replace(function, __wrapped__=vars(function).get("__wrapped__", real))
        self.callback(setattr, function, "__code__", code)
        self.callback(setattr, function, "__kwdefaults__", function.__kwdefaults__)
        function.__kwdefaults__ = {"_hook": hook(real)}
        function.__code__ = _relay(code.co_freevars).replace(
            co_name=code.co_name, co_filename=f"{os.path.dirname(code.co_filename)}/<recorded>"
        )

    def wrap(self, owner: Any, name: str, around: Callable[..., Any], *first: Any) -> None:
        """Has each call of the method call `around(*first, real, *arguments)` instead."""
        real = getattr(owner, name)

        @functools.wraps(real)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            return around(*first, real, *arguments, **keywords)

        self.replace(owner, **{name: wrapper})


@functools.cache
def _relay(free: tuple[str, ...]) -> CodeType:
    """A function takes only code that has as many free variables as its own."""
    names = ", ".join(free)
    relay = f"lambda {names}: lambda *a, _hook, **k: _hook(*a, **k) if _hook else [{names}]"
    code: CodeType = eval(relay)(*free).__code__
    return code
