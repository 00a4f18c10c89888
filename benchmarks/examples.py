"""Findings whose true cause is known, which the benchmarks keep for fitting the ranking."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .harness import CACHE

FOLDER = CACHE / "ranking"


@dataclass
class Example:
    family: str  # each has the same weight in all
    group: str  # a project or a subject, which is left out of a fit as a whole
    operations: list[dict[str, Any]]  # as in the findings file
    hits: list[bool]  # whether each is the cause


def keep(family: str, group: str, name: str, finding: dict[str, Any], hits: Sequence[bool]) -> None:
    """Replaces what was kept of that case before. A finding that was not ranked is no example."""
    path = FOLDER / family / f"{name.replace('/', '-')}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    operations = finding.get("operations", [])
    if operations and operations[0].get("probability") is not None:
        path.write_text(json.dumps(asdict(Example(family, group, operations, list(hits)))))


def kept(folder: Path = FOLDER) -> Iterator[Example]:
    return (Example(**json.loads(path.read_bytes())) for path in sorted(folder.glob("*/*.json")))
