"""Replaces attributes, such as those of PySpark's classes, for the length of a block."""

import contextlib
import functools
from collections.abc import Callable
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

    def wrap(self, owner: Any, name: str, around: Callable[..., Any], *first: Any) -> None:
        """Has each call of the method call `around(*first, real, *arguments)` instead."""
        real = getattr(owner, name)

        @functools.wraps(real)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            return around(*first, real, *arguments, **keywords)

        self.replace(owner, **{name: wrapper})
