import os
import pkgutil
import platform
from importlib import import_module
from importlib.metadata import version
from typing import Any

import click

import corpus
from corpus import real_bugs
from corpus.pipeline import INCIDENTS
from corpus.running import stop_spark

from . import topics
from .harness import Settings
from .topics.routes import ROUTES
from .topics.scale import PARTS

TOPICS = [module.name for module in pkgutil.iter_modules(topics.__path__)]
SELECTORS = sorted({name for each in corpus.subjects() for name in (each.name, each.family)})
POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(TOPICS))
@click.option("--lines", type=POSITIVE, help="The size of the input.  [default: each topic's own]")
@click.option("--repeats", type=POSITIVE, default=Settings.repeats, show_default=True)
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    type=click.Choice(SELECTORS),
    help="A subject of the corpus, or a family: rdd, iterative, dataframe. Repeatable.",
)
@click.option("--sample", type=POSITIVE, help="Accuracy and small jobs: this many, at random.")
@click.option("--seed", default=Settings.seed, help="Accuracy: draw other data and other faults.")
@click.option("--misses", is_flag=True, help="Accuracy and real bugs: list each miss.")
@click.option(
    "--half",
    type=click.Choice(real_bugs.HALVES),
    default=Settings.half,
    show_default=True,
    help="Real bugs: which half. The held-out half gives totals only.",
)
@click.option(
    "--case",
    "cases",
    multiple=True,
    metavar="NAME",
    type=click.Choice([e.name for e in (*real_bugs.cases(real_bugs.DEVELOPMENT), *INCIDENTS)]),
    help="A real bug of the development half, or an incident of the pipeline. Repeatable.",
)
@click.option("--skip-fixed", is_flag=True, help="Real bugs: leave out the fixed versions.")
@click.option(
    "--route",
    "routes",
    multiple=True,
    type=click.Choice(ROUTES),
    help="Routes: only this one. Repeatable.",
)
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(PARTS), help="Scale: only this. Repeatable."
)
def main(names: tuple[str, ...], **settings: Any) -> None:
    """Measure the named topics, or all of them, and print the results as Markdown."""
    if settings["cases"] and settings["half"] != real_bugs.DEVELOPMENT:
        raise click.UsageError("The held-out half is run whole. Leave out --case.")
    click.echo(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, PySpark {version('pyspark')}\n"
    )
    for name in names or TOPICS:
        click.echo(f"## {name}\n")
        try:
            for text in import_module(f"{topics.__name__}.{name}").run(Settings(**settings)):
                click.echo(text + "\n")
        finally:
            stop_spark()


if __name__ == "__main__":
    main()
