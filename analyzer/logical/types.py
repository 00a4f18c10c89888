"""The types of columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

_NUMBERS = ("byte", "short", "integer", "long", "float", "double", "decimal")


class DataType(NamedTuple):
    name: str = ""  # as in Spark's JSON, such as "long" or "struct"; empty if it is not known
    fields: tuple[tuple[str, "DataType"], ...] = ()  # of a struct

    @classmethod
    def from_json(cls, value: Any) -> "DataType":
        if isinstance(value, str):
            return cls(value)
        fields = ((each["name"], cls.from_json(each["type"])) for each in value.get("fields", ()))
        return cls(value["type"], tuple(fields))

    @property
    def is_number(self) -> bool:
        return self.name.startswith(_NUMBERS)

    def paths(self, name: str) -> Iterator[tuple[str, "DataType"]]:
        """A column of this type and each field within it, by their dotted names."""
        yield name, self
        for part, inner in self.fields:
            yield from inner.paths(f"{name}.{part}")


Columns = tuple[tuple[str, DataType], ...]
