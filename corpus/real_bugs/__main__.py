"""Checks that each case shows its fault, and that its fixed version cures it."""

import sys
from collections.abc import Iterator

import click

from ..answers import same
from . import FIXED, FRESH_SEED, HALVES, JOB, SEED, Case, cases
from .running import outputs, passes, start


def problems(case: Case) -> Iterator[str]:
    for version in (JOB, FIXED):
        try:
            start(case.folder / version)
        except Exception as error:
            yield f"{version} raises before it starts Spark: {_brief(error)}"
    for seed in (SEED, FRESH_SEED):
        right = outputs(case, FIXED, seed)
        if not right:
            yield f"the fixed version gives no output on seed {seed}"
        if seed == SEED and not passes(case, right):
            yield "the fixed version fails the oracle"
        if seed == FRESH_SEED and not same(right, outputs(case, FIXED, seed)):
            yield "two runs of the fixed version differ"
        try:
            wrong = outputs(case, JOB, seed)
        except Exception as error:
            if case.oracle:
                yield f"the job has an oracle, but crashes on seed {seed}: {_brief(error)}"
            continue
        if seed == SEED and passes(case, wrong):
            yield "the job passes the oracle" if case.oracle else "the job does not crash"
        if same(wrong, right):
            yield f"the two versions give the same output on seed {seed}"


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


@click.command()
@click.argument("half", type=click.Choice(HALVES))
@click.argument("names", nargs=-1)
def main(half: str, names: tuple[str, ...]) -> None:
    """Run both versions of the named cases, or of all in the half, on Spark alone."""
    known = {case.name: case for case in cases(half)}
    if unknown := sorted(set(names) - set(known)):
        raise click.BadParameter(f"{half} has no case {', '.join(unknown)}")
    failed = False
    for name in names or known:
        try:
            found = list(problems(known[name]))
        except Exception as error:
            found = [f"its data, fixed version or oracle raised {_brief(error)}"]
        click.echo(f"{name}: {'; '.join(found) or 'ok'}")
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
