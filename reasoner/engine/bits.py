"""Sets of small integers as Python integers, which hash, compare and intersect quickly.

>>> members(bitset([0, 3]) | 4)
[0, 2, 3]
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from reasoner.arrays import Bools

_ONE = re.compile("1")


def bitset(numbers: Iterable[int]) -> int:
    """Return the set of these numbers."""
    numbers = list(numbers)
    packed = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        packed[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(packed, "little")


def members(bits: int) -> list[int]:
    """Return the numbers in a set, ascending."""
    return [match.start() for match in _ONE.finditer(bin(bits)[::-1])]


def pack(flags: Bools) -> int:
    """Return the set of the positions that are true."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def unpack(sets: Sequence[int], size: int) -> Bools:
    """Return a row of `size` flags for each set."""
    width = size // 8 + 1
    packed = np.frombuffer(b"".join([bits.to_bytes(width, "little") for bits in sets]), np.uint8)
    return np.unpackbits(packed.reshape(-1, width), 1, size, "little").view(np.bool_)


def minimal_sets(sets: Iterable[int]) -> list[int]:
    """Return those of some distinct sets that have no proper subset among them.

    >>> minimal_sets([0b011, 0b001, 0b110])
    [1, 6]
    """
    rest = sorted(sets, key=int.bit_count)
    flags = unpack(rest, max(rest, default=0).bit_length())
    sizes = flags.sum(axis=1)
    alive = np.arange(len(rest))
    kept: list[int] = []
    while len(alive):
        count = int(np.searchsorted(sizes[alive], sizes[alive[0]], "right"))
        smallest, alive = alive[:count], alive[count:]
        kept += [rest[i] for i in smallest.tolist()]
        if len(alive):
            alive = alive[~_supersets(flags[smallest], flags[alive])]
    return kept


def _supersets(small: Bools, large: Bools) -> Bools:
    """Mark the rows of `large` that include a row of `small`, whose rows are all of one size."""
    holders = [pack(column) for column in np.ascontiguousarray(large.T)]
    rows = np.nonzero(small)[1].reshape(len(small), -1)
    if not rows.size:
        return np.ones(len(large), np.bool_)
    # Sorted rows share prefixes, and `chain[k]` has the holders of the current row's first k.
    rows = rows[np.lexsort(rows.T[::-1])]
    shared = [0, *(rows[1:] != rows[:-1]).argmax(axis=1).tolist()]
    chain, found = [(1 << len(large)) - 1], 0
    for row, start in zip(rows.tolist(), shared):
        del chain[start + 1 :]
        while chain[-1] and len(chain) <= len(row):
            chain.append(chain[-1] & holders[row[len(chain) - 1]])
        if chain[-1]:
            found |= chain[-1]
    marked: Bools = unpack([found], len(large))[0]
    return marked


def cheapest(sets: Sequence[int], costs: Sequence[int]) -> list[int]:
    """Return those of some sets whose members cost the least together."""
    totals = [sum(map(costs.__getitem__, members(own))) for own in sets]
    least = min(totals, default=0)
    return [own for own, total in zip(sets, totals) if total == least]
