"""Where a cluster's tasks leave their blocks for later runs: files in the shared store.

Blocks are pickles, and others may be able to write there. So each is signed with a key that only
the task's report holds, and checked before it is passed on.
"""

import hmac
import secrets
import struct
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...analyzer.errors import Refusal
from ..inputs.files import file_system

_HEADER = struct.Struct("<QQ32s")  # a block's bucket, length and signature


@dataclass
class PersistedBlocks:
    folder: str
    name: str  # each attempt at a task has its own
    key: bytes
    count: int = 0

    @classmethod
    def on(cls, folder: str) -> "PersistedBlocks":
        return cls(folder, secrets.token_hex(16), secrets.token_bytes(32))

    def write(self, blocks: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        """Passes the blocks on as it writes them."""
        system = file_system(self.folder)
        system.makedirs(self.folder, exist_ok=True)
        with system.open(self._url, "wb") as file:
            for bucket, data in blocks:
                file.write(_HEADER.pack(bucket, len(data), self._sign(self.count, bucket, data)))
                file.write(data)
                self.count += 1
                yield bucket, data

    def read(self) -> Iterator[tuple[int, bytes]]:
        try:
            with file_system(self.folder).open(self._url, "rb") as file:
                for number in range(self.count):
                    bucket, length, signature = _HEADER.unpack(file.read(_HEADER.size))
                    data = file.read(min(length, file.size))
                    if not hmac.compare_digest(signature, self._sign(number, bucket, data)):
                        raise ValueError
                    yield bucket, data
        except (OSError, ValueError, struct.error):
            raise Refusal(
                f"The stored result {self._url} is gone or has been changed. "
                "Run the job with --no-reuse, or remove that run."
            ) from None

    def is_intact(self) -> bool:
        try:
            deque(self.read(), 0)
        except Refusal:
            return False
        return True

    @property
    def _url(self) -> str:
        return f"{self.folder}/{self.name}"

    def _sign(self, number: int, bucket: int, data: bytes) -> bytes:
        signer = hmac.new(self.key, b"%d %d " % (number, bucket), "sha256")
        signer.update(data)
        return signer.digest()
