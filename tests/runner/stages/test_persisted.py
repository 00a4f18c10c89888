"""Blocks that a cluster leaves in the shared store."""

import pytest

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.stages.persisted import PersistedBlocks

BLOCKS = [(3, b"first"), (0, b""), (3, b"last")]


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_blocks_come_back_as_they_were(tmp_path, scheme):
    persisted = PersistedBlocks.on(f"{scheme}{tmp_path}/results")
    assert list(persisted.write(BLOCKS)) == list(persisted.read()) == BLOCKS


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(file.read_bytes().replace(b"last", b"lost")),
        lambda file: file.write_bytes(file.read_bytes()[:-30]),
        lambda file: file.write_bytes(b"\xff" * 200),
        lambda file: file.unlink(),
    ],
)
def test_a_block_that_was_changed_is_never_passed_on(tmp_path, damage):
    persisted, read = PersistedBlocks.on(str(tmp_path)), []
    list(persisted.write(BLOCKS))
    damage(tmp_path / persisted.name)
    with pytest.raises(Refusal, match="gone or has been changed"):
        read.extend(persisted.read())
    assert read == BLOCKS[: len(read)]
