"""Writes the input files of a case."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_csv(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    """Writes rows under a header whose names are parted by spaces. None is an empty field."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    write_lines(path, map(json.dumps, rows))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
