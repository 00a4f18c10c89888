"""What a notebook finds around it as it runs: `spark`, `display`, `dbutils` and the magics."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from types import CodeType
from typing import Any

from ..effects.guard import current
from ..patches import Patches
from ..process.shell import output_lines, run_script
from ..sql_script import SHOWN, VARIABLE
from .dbutils import DBUtils, users_place

NAME = "__kernel__"  # in the notebook's globals
# The method for each magic.
HANDLED = {"!": "shell", "sx": "lines", "env": "set_variable", "cd": "enter"}
HANDLED |= dict.fromkeys(("sh", "bash"), "script")

_FIELD = re.compile(r"(?<![{$])\{([^{}]+)\}|\$(\w+)")


class Kernel(Patches):
    def __init__(
        self,
        namespace: dict[str, Any],
        codes: Mapping[str, Sequence[CodeType]],
        arguments: Sequence[str],
        notes: list[str],
    ) -> None:
        """`codes` has the cells of each notebook. An argument NAME=VALUE sets a widget."""
        super().__init__()
        self._namespace, self._codes, self._notes = namespace, codes, notes
        self._dbutils = DBUtils(dict(each.split("=", 1) for each in arguments if "=" in each))
        namespace.update({NAME: self}, dbutils=self._dbutils, display=display, displayHTML=display)

    def run(self, notebook: str) -> None:
        for code in self._codes[notebook]:
            exec(code, self._namespace)

    def provide(self, names: Sequence[str]) -> None:
        """Gives a value to each of those names of the session that has none."""
        from pyspark import sql

        if lacking := [each for each in names if each not in self._namespace]:
            spark = sql.SparkSession.builder.getOrCreate()
            found = {"sc": spark.sparkContext}
            self._namespace.update({each: found.get(each, spark) for each in lacking})
        self.replace(sql.DataFrame, display=display)  # as Databricks has it

    def show(self, value: object) -> None:
        if value is not None:
            display(value)

    def filled(self, sql: str) -> tuple[Any, ...]:
        """Returns the arguments of `spark.sql`, with the widgets that it names filled in."""
        values = self._dbutils.widgets.getAll()
        sql = VARIABLE.sub(lambda name: values.get(name[1], name[0]), sql)
        sql = re.sub(r"\$(\w+)", lambda name: values.get(name[1], name[0]), sql)
        marked = {e: values[e] for e in re.findall(r"(?<![:\w]):(\w+)", sql) if e in values}
        return (sql, marked) if marked else (sql,)

    def shell(self, command: str) -> None:
        self.script(command if current() else self._expanded(command))

    def script(self, text: str) -> None:
        """Under `debug` it is skipped, since most only look at a file."""
        if current():
            self._notes.append(f"{users_place()} was skipped, as `debug` runs no shell command.")
        else:
            run_script(text)

    def lines(self, command: str) -> list[str]:
        """The job computes with them, so `debug` stops it here, as at any other program."""
        return output_lines(self._expanded(command))

    def set_variable(self, words: str) -> None:
        if found := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", words):
            os.environ[found[1]] = self._expanded(found[2])

    def enter(self, folder: str) -> None:
        os.chdir(os.path.expanduser(self._expanded(folder).strip("'\"") or "~"))

    def _expanded(self, text: str) -> str:
        """Fills in `{expression}` and `$name`. As in IPython, what has no value is the shell's."""
        frame = sys._getframe(2)  # the notebook's, which ran the magic

        def value(field: re.Match[str]) -> str:
            if field[2]:
                return str((frame.f_globals | dict(frame.f_locals)).get(field[2], field[0]))
            try:
                return str(eval(field[1], frame.f_globals, frame.f_locals))
            except (NameError, SyntaxError):
                return field[0]

        return _FIELD.sub(value, text)


def display(*values: Any, **_: object) -> None:
    """Shows the rows of a DataFrame, which makes them an output, and prints anything else."""
    for value in values:
        kind = type(value)
        if kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql."):
            value.show(SHOWN, False)
        else:
            print(repr(value))
