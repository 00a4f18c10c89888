"""Replaces attributes, such as those of PySpark's classes, for the length of a block."""

import contextlib
from typing import Any


class Patches(contextlib.ExitStack):
    def replace(self, owner: Any, **members: Any) -> None:
        for name, member in members.items():
            if name in vars(owner):
                self.callback(setattr, owner, name, vars(owner)[name])
            else:
                self.callback(delattr, owner, name)
            setattr(owner, name, member)
