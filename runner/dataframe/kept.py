"""The frames and other values of runs that this process has at hand."""

from typing import Any

live: dict[tuple[str, int], Any] = {}  # by run and term, what cannot be made again, or need not be
