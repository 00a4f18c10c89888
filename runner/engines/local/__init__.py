"""The embedded engine: supervised worker processes on this machine."""

from typing import TYPE_CHECKING, Any

from .pool import warm_up

if TYPE_CHECKING:
    from .engine import LocalEngine

__all__ = ["LocalEngine", "warm_up"]


def __getattr__(name: str) -> Any:
    # Deferred, so that `warm_up` can run before the driver has imported anything large.
    if name != "LocalEngine":
        raise AttributeError(name)
    from .engine import LocalEngine

    return LocalEngine
