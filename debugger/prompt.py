"""Asks on the terminal what is to become of a record that crashed."""

import os
import select
import sys
import threading

from ..analyzer.errors import Refusal
from ..reports.text import brief
from ..runner.stages.live.answers import POLL
from .asking import Crash

NO_TERMINAL = (
    "--on-crash ask needs a terminal to ask on, and there is none. "
    "Use --on-crash skip, or from Python pass a function as on_crash."
)


class Prompt:
    def __init__(self, done: threading.Event) -> None:
        if not os.isatty(0):
            raise Refusal(NO_TERMINAL)
        self.done = done

    def __call__(self, crash: Crash) -> None:
        self._say(f"\n{crash!r}\nOther tasks go on meanwhile.\n")
        while not crash.answered:
            try:
                self._choose(crash)
            except Refusal as refusal:
                self._say(f"{brief(str(refusal))}\n")
            except EOFError:
                return

    def _choose(self, crash: Crash) -> None:
        menu = "[s]kip it, skip [a]ll like it, [c]orrect it, [f]ix the function, [q]uit? "
        match self._read(menu).strip().lower():
            case "s" | "skip":
                crash.skip()
            case "a" | "all":
                crash.skip_all()
            case "q" | "quit":
                crash.stop()
            case "c" | "correct":
                what = "text" if isinstance(crash.record, str) else "record, as Python writes it"
                crash.correct_as_typed(self._read(f"the corrected {what}: "))
            case "f" | "fix":
                crash.fix(self._read("a lambda, or FILE.py:FUNCTION: "))

    def _read(self, prompt: str) -> str:
        """Reads a line. Unlike `input`, it gives up once the job has ended."""
        self._say(prompt)
        while not select.select([0], [], [], POLL)[0]:
            if self.done.is_set():
                raise EOFError
        if not (line := os.read(0, 1 << 16)):
            raise EOFError
        return line.decode(errors="replace").rstrip("\r\n")

    def _say(self, text: str) -> None:
        print(text, end="", file=sys.__stderr__, flush=True)
