"""The console scripts. They import nothing more until the hash seed is set."""

import sys

from ..runner.process.restart import fix_hash_seed


def main() -> None:
    fix_hash_seed()
    _start(None, "bigdebug")


def instrument() -> None:
    _start("instrument", "bigdebug-instrument")


def _start(command: str | None, program: str) -> None:
    from .console import exiting

    with exiting():
        from .group import invoke

        sys.exit(invoke(command, program, owns_process=True))
