"""The `Facts` of classic Spark."""

from .plans import (
    alias_of,
    folder_written,
    parsed_columns,
    reader_of,
    reads_the_clock,
    rows_written,
    schema_of,
    seeds_of,
    starts_a_program,
)
from .state import state_of, zones_of
from .statements import parse

__all__ = [
    "alias_of",
    "folder_written",
    "parse",
    "parsed_columns",
    "reader_of",
    "reads_the_clock",
    "rows_written",
    "schema_of",
    "seeds_of",
    "starts_a_program",
    "state_of",
    "zones_of",
]
