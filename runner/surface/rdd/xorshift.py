"""The JVM's seeded choice of where `repartition` sends a partition's first batch."""

import struct

_WORD = (1 << 32) - 1
_LONG = (1 << 64) - 1
_ARRAY_SEED = 0x3C074A61  # Scala's, for hashing arrays


def first_below(bound: int, seed: int) -> int:
    """Returns what Spark's `new XORShiftRandom(seed).nextInt(bound)` returns."""
    blocks = struct.unpack("<2I", seed.to_bytes(8, "big"))
    low = _murmur3(blocks, _ARRAY_SEED)
    state = _murmur3(blocks, low) << 32 | low
    while True:
        state ^= state << 21 & _LONG
        state ^= state >> 35
        state ^= state << 4 & _LONG
        bits = state & (1 << 31) - 1
        if bound.bit_count() == 1:
            return bound * bits >> 31
        if bits - bits % bound + bound <= 1 << 31:
            return bits % bound


def _murmur3(blocks: tuple[int, ...], digest: int) -> int:
    for block in blocks:
        digest ^= _rotate(block * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
        digest = _rotate(digest, 13) * 5 + 0xE6546B64 & _WORD
    digest ^= 4 * len(blocks)
    digest = (digest ^ digest >> 16) * 0x85EBCA6B & _WORD
    digest = (digest ^ digest >> 13) * 0xC2B2AE35 & _WORD
    return digest ^ digest >> 16


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _WORD
