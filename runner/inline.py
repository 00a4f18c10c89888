"""A few rows that a reproducer holds in its own text, to stand in for a DataFrame's source."""

import os
import pickle
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TABLE = "table:"  # starts the name of a stand-in for a table
ROWS = ".rows"  # ends that of a file that holds `Rows`


@dataclass(init=False, repr=False)  # pytest would print it, with any secret decrypted
class Lines:
    """The lines of a text file, which the job parses as it does the real one."""

    lines: Sequence[str]

    def __init__(self, *lines: str) -> None:
        self.lines = lines


@dataclass(init=False, repr=False)
class Rows:
    """The rows that a reader gives, whatever its format. The schema is in Spark's DDL."""

    schema: str
    rows: Sequence[Sequence[Any]]

    def __init__(self, schema: str, *rows: Sequence[Any]) -> None:
        self.schema, self.rows = schema, rows


def table_key(name: str) -> str:
    return TABLE + name.replace("`", "").strip().lower()


def written(inputs: Mapping[str, Lines | Rows], folder: str) -> dict[str, str]:
    """Writes a file for each somewhere in the folder, and returns them as stand-ins."""
    stand_ins = {}
    for name, each in inputs.items():
        file = Path(tempfile.mkdtemp(dir=folder), "lines" if isinstance(each, Lines) else ROWS)
        if isinstance(each, Lines):
            file.write_bytes("".join(f"{line}\n" for line in each.lines).encode())
        else:
            file.write_bytes(pickle.dumps(each))
        stand_ins[name] = os.fspath(file)
    return stand_ins
