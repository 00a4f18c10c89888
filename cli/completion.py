"""What a shell offers for the words that only the stored runs know."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from ..analyzer.errors import Refusal
from .defaults import read_defaults

if TYPE_CHECKING:
    from ..runner.store.store import Store

Words = Callable[["Store", str | None], Iterable[str]]  # of a store, and the run that was named


def _completing(words: Words) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        from ..runner.store.store import Store

        try:
            store = context.params["store"]
            if context.get_parameter_source("store") is not click.core.ParameterSource.COMMANDLINE:
                store = read_defaults(context).get("store", store)
            found = words(Store(store), context.params.get("run_id"))
            return [word for word in dict.fromkeys(found) if word and word.startswith(typed)]
        except Refusal:  # the command itself will say what is wrong
            return []

    return complete


@_completing
def run_ids(store: "Store", _: str | None) -> Iterable[str]:
    return (folder.id for folder in reversed(store.runs()))


@_completing
def step_names(store: "Store", run: str | None) -> Iterable[str]:
    from ..debugger.summary import calls

    return (step.name for step in calls(store.open(run).record))
