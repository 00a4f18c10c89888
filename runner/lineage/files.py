"""A task's lineage as one NumPy archive, named after its stage and partition.

Every attempt at a task writes the same name, whole or not at all, so retries change nothing.
"""

import dataclasses
import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...analyzer.errors import Refusal
from ...analyzer.steps import Node
from ..places import place
from .links import Codes, Fan, Link, Numbers, Picks, Product, Scatter, Slice, Whole, narrow

FORMAT = 1
INLINE = 64  # shorter arrays stand in the index, since a member of the archive costs more
_LINKS = {link.__name__: link for link in (Slice, Fan, Codes, Picks, Scatter, Product, Whole)}


class DamagedLineage(Refusal):
    def __init__(self, path: str, stage: int, partition: int) -> None:
        super().__init__(path, stage, partition)
        self.stage, self.partition = stage, partition

    def __str__(self) -> str:
        return f"{self.args[0]} is missing or damaged. Run the job again."


class Edge(NamedTuple):
    child: Node
    parent: Node
    link: Link


@dataclass
class Lines:
    """Where each batch of a split begins, and how many lines it has."""

    offsets: Numbers
    counts: Numbers


@dataclass
class TaskLineage:
    edges: list[Edge] = field(default_factory=list)
    lines: dict[Node, Lines] = field(default_factory=dict)

    def save(self, folder: str, stage: int, partition: int) -> None:
        arrays: dict[str, Any] = {}

        def encode(value: Any) -> Any:
            if dataclasses.is_dataclass(value):
                names = [each.name for each in dataclasses.fields(value)]
                return {"type": type(value).__name__} | {n: getattr(value, n) for n in names}
            if len(value) < INLINE:
                return {"type": "inline", "values": value.tolist()}
            name, bits = str(len(arrays)), value.dtype == bool
            arrays[name] = np.packbits(value) if bits else narrow(value)
            return {"type": "bits" if bits else "array", "name": name, "length": len(value)}

        index = {"format": FORMAT, "edges": self.edges, "lines": list(self.lines.items())}
        text = json.dumps(index, default=encode, separators=(",", ":"))
        archive = io.BytesIO()
        np.savez(archive, index=np.frombuffer(text.encode(), np.uint8), **arrays)
        place(lineage_path(folder, stage, partition)).write(archive.getvalue())

    @classmethod
    def load(cls, folder: str, stage: int, partition: int) -> "TaskLineage":
        path = lineage_path(folder, stage, partition)

        def decode(fields: dict[str, Any]) -> Any:
            match fields.pop("type", None):
                case None:
                    return fields
                case "inline":
                    return np.array(fields["values"], np.int64)
                case "array":
                    return archive[fields["name"]]
                case "bits":
                    return np.unpackbits(archive[fields["name"]], count=fields["length"])
                case "Lines":
                    return Lines(**fields)
                case link:
                    return _LINKS[link](**fields)

        try:
            archive = np.load(io.BytesIO(place(path).read()))
            if archive.zip.testzip():  # NumPy checks a member only if it reads to its end
                raise zipfile.BadZipFile
            index = json.loads(archive["index"].tobytes(), object_hook=decode)
        except Exception as error:  # zipfile and NumPy raise many kinds for a flipped bit
            raise DamagedLineage(path, stage, partition) from error
        edges = [Edge(tuple(child), tuple(parent), link) for child, parent, link in index["edges"]]
        return cls(edges, {tuple(node): lines for node, lines in index["lines"]})


def lineage_path(folder: str, stage: int, partition: int) -> str:
    return f"{folder}/{stage}-{partition}.npz"
