"""Finds where a function draws lots."""

import sys
from collections.abc import Callable, Container
from types import FrameType
from typing import Any

from ...rewriter.code import Instruction

_MODULES = ("random", "_random", "uuid", "secrets", "numpy.random", "posix")


def draws(files: Container[str], work: Callable[[], object]) -> list[Instruction]:
    """The calls from those files into a source of chance, in the order that `work` made them."""
    found: dict[Instruction, None] = {}

    def note(frame: FrameType, event: str, callee: Any) -> None:
        caller, module = frame, ""
        if event == "c_call":
            owner = getattr(callee, "__self__", None)
            module = callee.__module__ or type(owner).__module__
        elif event == "call" and frame.f_back:
            caller, module = frame.f_back, frame.f_globals.get("__name__", "")
        if module.startswith(_MODULES) and caller.f_code.co_filename in files:
            found[caller.f_code, caller.f_lasti] = None

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(earlier)
    return list(found)
