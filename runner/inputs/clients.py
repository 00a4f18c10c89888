"""Gives the errors of remote storage one type, whichever library is its client."""

import functools
from collections.abc import Callable
from typing import Any, Self

from ...analyzer.errors import Refusal


class StorageError(Refusal, OSError):
    """An OSError for code that expects a file's failures, and one line if nothing catches it."""


class Client:
    """Passes calls on to an fsspec file system, or to a file that it has opened."""

    def __init__(self, inner: Any, url: str) -> None:
        self._inner, self._url = inner, url

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._inner, name)
        if not callable(member):
            return member
        if name == "open":
            return lambda *given, **named: Client(self._call(member, *given, **named), self._url)
        return functools.partial(self._call, member)

    def mv(self, source: str, target: str, recursive: bool = False) -> None:
        """Moves a file or a folder. On an object store, fsspec would fail to copy a folder."""
        if not (recursive and self._inner.async_impl):
            self._call(self._inner.mv, source, target, recursive=recursive)
            return
        root = self._inner._strip_protocol(source)
        for name in sorted(self.find(source), reverse=True):  # so `_SUCCESS` follows the parts
            self.mv(name, target + name.removeprefix(root))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        try:
            return method(*given, **named)
        except (FileNotFoundError, FileExistsError, NotImplementedError):
            raise  # answers, and not failures
        except Exception as error:  # botocore's, aiohttp's and the like share no other base
            reason = str(error).rstrip(".") or type(error).__name__
            failure = StorageError(f"Cannot use {self._url}: {reason}.")
            failure.strerror = reason
            raise failure from None
