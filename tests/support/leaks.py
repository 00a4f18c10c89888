"""Looks for text in all that a command left behind, compressed or not."""

import contextlib
import zipfile
from pathlib import Path

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.encryption import is_encrypted
from bigdebug.runner.store.blocks import read_blocks


def contents(file):
    yield (data := file.read_bytes())
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            yield from map(archive.read, archive.namelist())
    elif not is_encrypted(data):
        with contextlib.suppress(Refusal):  # it is no file of blocks
            yield from read_blocks(str(file))


def leaks(folder, *secrets):
    """Each secret that a file under the folder holds, with that file's name."""
    files = [each for each in Path(folder).rglob("*") if each.is_file()]
    assert files
    return {
        (secret, file.name)
        for file in files
        for data in contents(file)
        for secret in secrets
        if secret.encode() in data
    }
