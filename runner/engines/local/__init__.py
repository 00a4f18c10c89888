"""The embedded engine: supervised worker processes on this machine."""

from ...process.pool import WorkerPool, pool_for


def warm_up() -> WorkerPool:
    """Starts the worker pool if none runs. Called early, its imports overlap the driver's."""
    return pool_for(f"{__name__}.worker")
