"""AES-256-GCM under the user's key, which is kept outside every store."""

import base64
import contextlib
import functools
import hmac
import os
import secrets
import tempfile
from pathlib import Path
from typing import BinaryIO

from ..analyzer.errors import Refusal
from .places import LocalPlace

MAGIC = b"bdcrypt1"
KEY_BYTES, NONCE_BYTES, TAG_BYTES = 32, 12, 16


class Undecryptable(Exception):
    """The data was altered, or encrypted under another key or for another context."""


def encrypt(data: bytes, context: bytes = b"") -> bytes:
    """Encrypts the data, so that it decrypts only with the same `context`."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    nonce = secrets.token_bytes(NONCE_BYTES)
    cipher = Cipher(algorithms.AES(_key(state_folder())), modes.GCM(nonce)).encryptor()
    cipher.authenticate_additional_data(context)
    return b"".join([MAGIC, nonce, cipher.update(data), cipher.finalize(), cipher.tag])


def decrypt(data: bytes, context: bytes = b"") -> bytes:
    from cryptography.exceptions import InvalidTag  # here, as a cluster's executors lack it
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    start = len(MAGIC) + NONCE_BYTES
    if not is_encrypted(data) or len(data) < start + TAG_BYTES:
        raise Undecryptable
    mode = modes.GCM(data[len(MAGIC) : start], data[-TAG_BYTES:])
    cipher = Cipher(algorithms.AES(_key(state_folder())), mode).decryptor()
    cipher.authenticate_additional_data(context)
    try:
        return cipher.update(memoryview(data)[start:-TAG_BYTES]) + cipher.finalize()
    except InvalidTag:
        raise Undecryptable from None


def is_encrypted(data: bytes) -> bool:
    return data.startswith(MAGIC)


def open_decrypted(path: str) -> BinaryIO:
    """Opens a file for reading, whether or not it is encrypted."""
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open(path, "rb"))
        if not is_encrypted(os.pread(file.fileno(), len(MAGIC), 0)):
            stack.pop_all()
            return file
        data = decrypt(file.read())
    plain = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    plain.write(data)
    plain.seek(0)
    return plain


def encrypt_text(text: str) -> str:
    return base64.b64encode(encrypt(text.encode(errors="surrogatepass"))).decode()


def decrypt_text(text: str) -> str:
    """Returns the secret that a reproducer holds in this form.

    Only the user who wrote it can read it.
    """
    try:
        return decrypt(base64.b64decode(text)).decode(errors="surrogatepass")
    except (Undecryptable, ValueError):
        raise Refusal(
            f"This secret was not encrypted under the key in {state_folder()}. "
            "Give its value in place of the call, such as from os.environ."
        ) from None


def state_folder() -> Path:
    """Returns the folder of this user's key, and of the caches of remote stores."""
    return Path(
        os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "bigdebug"
    )


@functools.cache
def _key(folder: Path) -> bytes:
    key = secrets.token_bytes(KEY_BYTES)
    # Without a home to keep a key in, a cache serves only the process that wrote it.
    with contextlib.suppress(OSError):
        if not (folder / "key").exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            draft = LocalPlace(str(folder / f"key.{os.getpid()}"))
            draft.write(key, mode=0o600)
            with contextlib.suppress(FileExistsError):
                os.link(draft.path, folder / "key")  # the first of several processes wins
            draft.remove()
        if len(kept := (folder / "key").read_bytes()) == KEY_BYTES:
            key = kept
    return hmac.digest(key, MAGIC, "sha256")  # earlier releases sign with the key itself
