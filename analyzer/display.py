"""Users' values as short text."""

import itertools
import re
import reprlib
from typing import Any

from .secrets.masker import masker

WIDTH = 400
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>$")


class _Shortener(reprlib.Repr):
    def repr_ResultIterable(self, group: Any, level: int) -> str:
        return self.repr1(list(itertools.islice(group, self.maxlist + 1)), level)

    def repr_Series(self, series: Any, level: int) -> str:
        return self.repr1(list(itertools.islice(series, self.maxlist + 1)), level)

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """Shows a dict in its own order, where `reprlib` would sort it."""
        if level <= 0 and x:
            return "{...}"
        pairs = itertools.islice(x.items(), self.maxdict)
        items = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in pairs]
        return "{" + ", ".join(items + ["..."] * (len(x) > self.maxdict)) + "}"

    def repr_instance(self, x: Any, level: int) -> str:
        """Leaves out an object's address, which differs from run to run."""
        text = super().repr_instance(x, level)
        return _ADDRESS.sub(">", text) if text.startswith("<") else text


_shortener = _Shortener()
_shortener.maxstring = _shortener.maxother = _shortener.maxlong = WIDTH
_shortener.maxtuple = _shortener.maxlist = _shortener.maxdict = _shortener.maxset = 20


def cut(text: str, width: int = WIDTH) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def show(value: object, width: int = WIDTH) -> str:
    """Returns a short `repr`. It is quick on a huge value, and safe when `__repr__` raises."""
    try:
        return cut(_shortener.repr(value), width)
    except Exception:
        return f"<{type(value).__name__} that cannot be shown>"


def printable(text: str, kept: str = "\n") -> str:
    """Masks secrets, and escapes the characters that would act on a terminal, except `kept`."""
    text = masker.mask(text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)
