"""The small files through which the user and running tasks reach each other, on any engine."""

import hmac
import pickle
import secrets
from dataclasses import dataclass, field
from typing import Any

from ....analyzer.closures import dumps
from ....analyzer.display import show
from ...encryption import Undecryptable, decrypt, is_encrypted
from ...places import place

LARGEST_SENT = 1 << 20  # bytes of a record
_SIGNATURE = 32  # bytes


@dataclass(frozen=True)
class ControlChannel:
    """A folder of signed files. On a cluster it is shared, so an unsigned file is ignored."""

    location: str
    answered: bool = False  # answers to crashes may be here
    watched: bool = False  # watchpoints and timers may be here
    key: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def write(self, topic: str, name: str, value: object) -> None:
        pickled, folder = dumps(value), place(self.location) / topic
        folder.create()
        (folder / name).write(self._sign(pickled) + pickled)

    def read(self, topic: str, name: str) -> Any:
        """Returns the value, or None if it is not there."""
        try:
            data = (place(self.location) / topic / name).read()
            data = decrypt(data) if is_encrypted(data) else data  # as after a run, for a secret
        except (OSError, Undecryptable):
            return None
        signature, pickled = data[:_SIGNATURE], data[_SIGNATURE:]
        return (
            pickle.loads(pickled) if hmac.compare_digest(signature, self._sign(pickled)) else None
        )

    def names(self, topic: str) -> list[str]:
        try:
            return sorted(n for n in (place(self.location) / topic).names() if "." not in n)
        except OSError:
            return []

    def _sign(self, pickled: bytes) -> bytes:
        return hmac.digest(self.key, pickled, "sha256")


@dataclass(frozen=True)
class Sent:
    """A record on its way to the user, whose process may lack its class."""

    text: str
    pickled: bytes | None

    @classmethod
    def of(cls, value: object) -> "Sent":
        try:
            pickled = dumps(value)
        except Exception:
            return cls(show(value), None)
        return cls(show(value), pickled if len(pickled) <= LARGEST_SENT else None)

    @property
    def value(self) -> Any:
        """The record, or else something that prints like it."""
        try:
            return pickle.loads(self.pickled) if self.pickled else self
        except Exception:
            return self

    def __repr__(self) -> str:
        return self.text
