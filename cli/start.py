"""Gets a command's process ready for its work."""

import gc
import importlib

import click

from ..debugger.options import Options
from ..runner.engines.local import warm_up


def confine(location: str, create: bool = False) -> None:
    """Lets the process write only to the store at that location and to scratch, from now on."""
    from ..runner.process import confinement
    from ..runner.store.store import Store

    store = Store(location)
    if create:
        store.create()
    if _owns_process():
        confinement.confine(*store.writable_folders)


def get_ready(options: Options) -> None:
    """Starts the workers and does the imports, which take most of a small job's time."""
    if options.engine != "spark" and not (options.master or options.remote):
        warm_up()  # the workers' imports overlap ours
    gc.disable()
    importlib.import_module("..debugger.launch", __package__)
    if _owns_process():  # otherwise an earlier command's garbage would be kept for ever
        gc.freeze()  # no collection, not even the one at exit, looks through the libraries again
    gc.enable()


def _owns_process() -> bool:
    return bool(click.get_current_context().obj)
