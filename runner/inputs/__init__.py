"""Files, split and decoded as Spark does it."""

from .files import check_unchanged, list_files, splits
from .lines import decode, lines_before, read_bytes, read_lines, read_split, read_whole

__all__ = [
    "check_unchanged",
    "decode",
    "lines_before",
    "list_files",
    "read_bytes",
    "read_lines",
    "read_split",
    "read_whole",
    "splits",
]
