"""Where a command's report goes: the screen, and files."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

import click

from ..analyzer.errors import Refusal, our_error
from ..debugger import progress

if TYPE_CHECKING:
    from ..analyzer.findings import Report
    from ..runner.store.record import RunRecord


@dataclass(frozen=True)
class Outputs:
    files: dict[str, str] = field(default_factory=dict)  # by format; "-" is standard output
    redact: bool = False

    def check(self, protected: Iterable[str | os.PathLike[str]]) -> None:
        """Refuses files that cannot be written, and those that the job needs."""
        paths = [path for path in self.files.values() if path != "-"]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise Refusal(f"Two reports cannot both go to {paths[0]}. Name a file for each.")
        needed = set(filter(os.path.isfile, protected)) if paths else set()
        for path in paths:
            if os.path.isfile(path) and (
                path.endswith((".py", ".ipynb"))
                or any(os.path.samefile(path, each) for each in needed)
            ):
                raise Refusal(
                    f"The report would overwrite {path}, which is the job's code or input. "
                    "Name another file for it."
                )
            if problem := _unwritable(path):
                raise Refusal(f"Cannot write the report to {path}: {problem}. Name another file.")

    @contextlib.contextmanager
    def redacting_errors(self) -> Iterator[None]:
        """Under --redact, masks the values in an error, which may quote a record."""
        try:
            yield
        except Exception as error:
            is_refusal = isinstance(error, Refusal)
            is_ours = not isinstance(error, OSError | click.ClickException | click.Abort)
            if not (self.redact and (is_refusal or is_ours)):
                raise
            from ..reports.redaction import redacted_message

            message = str(error) if is_refusal else our_error(error, "the command")
            raise Refusal(redacted_message(message)) from None

    @contextlib.contextmanager
    def muting_the_job(self) -> Iterator[None]:
        """Under --redact, drops standard error, where the job's traceback and prints would show."""
        with contextlib.ExitStack() as stack:
            if self.redact:
                sys.stderr.flush()
                stack.callback(os.close, kept := os.dup(2))
                stack.callback(os.dup2, kept, 2)
                stack.callback(sys.stderr.flush)
                os.dup2(stack.enter_context(open(os.devnull, "wb")).fileno(), 2)
            yield

    def show(self, report: "Report", screen: TextIO) -> None:
        from ..reports import presentable
        from ..reports.terminal import print_report

        print_report(presentable(report, self.redact), screen)

    @contextlib.contextmanager
    def previewing(self) -> Iterator[Callable[["Report"], None]]:
        """Yields a function that shows a report on standard error: on a terminal, for the block."""
        with contextlib.ExitStack() as stack:

            def preview(report: "Report") -> None:
                from ..reports import presentable
                from ..reports.terminal import SO_FAR, for_now

                if sys.stderr.isatty() and report.seconds.job > progress.LONG_JOB:
                    stack.enter_context(for_now(presentable(report, self.redact), sys.stderr))
                elif progress.is_logged and report.seconds.job > progress.SLOW_JOB:
                    print(SO_FAR, file=sys.stderr)
                    self.show(report, sys.stderr)

            yield preview

    def write(self, report: "Report", record: "RunRecord") -> None:
        from ..reports import render

        inputs = [split.url for step in record.steps for split in step.splits]
        arguments = [os.path.join(record.directory, argument) for argument in record.arguments]
        self.check([*record.sources, *inputs, *arguments])
        for form, path in self.files.items():
            text = render(report, form, redact=self.redact)
            with click.open_file(path, "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)


def _unwritable(path: str) -> str | None:
    folder = os.path.dirname(path) or "."
    if os.path.isdir(path or "."):
        return "it is a folder"
    if not os.path.isdir(folder):
        return f"there is no folder {folder}"
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        return "permission denied"
    return None
