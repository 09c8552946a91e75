"""Tables as columns of NumPy arrays, and the few things done with them that NumPy lacks.

>>> ramp(np.array([2, 0, 3])).tolist()
[0, 1, 0, 1, 2]
>>> components(5, np.array([4, 1]), np.array([2, 2])).tolist()
[0, 1, 1, 3, 1]
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Table = TypeVar("Table", bound=tuple[Any, ...])
"""A named tuple of columns that are equally long."""

NO_INTS: Ints = np.zeros(0, np.int64)
NO_BOOLS: Bools = np.zeros(0, np.bool_)

_FEW = 2000  # Rows, up to which the plain way to sort is the quickest.


def take(table: Table, rows: Ints | Bools | slice) -> Table:
    """Return some rows of a table, which may share its columns."""
    if isinstance(rows, np.ndarray) and rows.dtype == np.bool_:
        if rows.all():
            return table
        rows = rows.nonzero()[0]
    return type(table)(*[column[rows] for column in table])


def stack(tables: Sequence[Table]) -> Table:
    """Return the rows of one or more tables, which may share their columns."""
    tables = [own for own in tables if len(own[0])] or tables[:1]
    return tables[0] if len(tables) == 1 else type(tables[0])(*map(np.concatenate, zip(*tables)))


def bounds(lengths: Ints) -> Ints:
    """Return where rows of these lengths start, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def ramp(lengths: Ints) -> Ints:
    """Count from 0 up to each length in turn."""
    return ranges(np.zeros(len(lengths), np.int64), lengths)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Count so far from each start in turn."""
    ends = bounds(lengths)
    counted: Ints = np.arange(ends[-1]) + (starts - ends[:-1]).repeat(lengths)
    return counted


def firsts(*columns: NDArray[Any]) -> Bools:
    """Mark the rows that differ from the row before."""
    fresh = np.zeros(len(columns[0]), np.bool_)
    fresh[:1] = True
    for column in columns:
        fresh[1:] |= column[1:] != column[:-1]
    return fresh


def unique(numbers: Ints) -> Ints:
    """Return the distinct numbers, ascending. NumPy's own hashes them, which is far slower."""
    ordered = np.sort(numbers, axis=None)
    return ordered[firsts(ordered)]


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Return the distinct keys, ascending, and each row's place among them."""
    rows, kinds = distinct(keys)
    return keys[rows], kinds


def distinct(*columns: Ints) -> tuple[Ints, Ints]:
    """Return the first row of each distinct kind, in sorted order, and each row's kind."""
    count = len(columns[0])
    keys, span = _packed(columns) if count > _FEW else (None, 0)
    if keys is None:
        order = np.lexsort(columns[::-1])
        fresh = firsts(*[column[order] for column in columns])
    elif (keys[1:] > keys[:-1]).all():
        return np.arange(count), np.arange(count)
    elif span <= 2 * count:  # A table with a place for each key spares sorting.
        rows = np.full(span, count)
        np.minimum.at(rows, keys, np.arange(count))
        return rows[rows < count], ((rows < count).cumsum() - 1)[keys]
    else:
        order, fresh = _sorted(keys, span)
    del keys
    kinds = np.empty(count, np.int64)
    kinds[order] = fresh.cumsum()
    kinds -= 1
    return order[fresh], kinds


def _packed(columns: Sequence[Ints]) -> tuple[Ints | None, int]:
    """Return one key for each row that sorts as the columns do, if they fit, and their bound."""
    keys, span = None, 1
    for column in columns:
        least, width = int(column.min()), int(column.max()) + 1 - int(column.min())
        if (span := span * width) >= 2**63:
            return None, span
        if width > 1:
            own = column - least if least else column
            keys = own if keys is None else keys * width + own
    return np.zeros(len(columns[0]), np.int64) if keys is None else keys, span


def _sorted(keys: Ints, span: int) -> tuple[Ints, Bools]:
    """Return the rows in the stable order of keys from 0 to `span`, and mark each key's first."""
    bits = len(keys).bit_length()
    if span.bit_length() + bits > 63:
        return (order := keys.argsort(kind="stable")), firsts(keys[order])
    both = keys << bits  # With its row in the low bits, since sorting beats `argsort`.
    both |= np.arange(len(keys))
    both.sort()
    fresh = firsts(both >> bits)
    both &= (1 << bits) - 1
    return both, fresh


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each distinct key, ascending, with its rows."""
    order = None if (keys[:-1] <= keys[1:]).all() else keys.argsort(kind="stable")
    starts = [*firsts(keys if order is None else keys[order]).nonzero()[0].tolist(), len(keys)]
    for start, stop in pairwise(starts):
        rows = np.arange(start, stop) if order is None else order[start:stop]
        yield keys.item(rows[0]), rows


def slots(keys: Ints) -> list[Ints]:
    """Given sorted keys, list the first row of each key, then the second of each, and so on."""
    goes_on = np.zeros(len(keys), np.bool_)
    np.equal(keys[1:], keys[:-1], out=goes_on[:-1])
    listed, rows = [], np.concatenate((~goes_on[-1:], ~goes_on[:-1])).nonzero()[0]
    while len(rows):
        listed.append(rows)
        rows = rows[goes_on[rows]] + 1
    return listed


def tally(bins: NDArray[np.integer[Any]], amounts: Floats, size: int) -> Floats:
    """Add up amounts by bin."""
    return np.bincount(bins.ravel(), amounts.ravel(), size).astype(np.float64, copy=False)


def components(size: int, one: Ints, other: Ints) -> Ints:
    """Label each vertex with the least one that these edges connect it to."""
    labels = np.arange(size)
    while len(apart := (labels[one] != labels[other]).nonzero()[0]):
        one, other = labels[one[apart]], labels[other[apart]]
        np.minimum.at(labels, np.maximum(one, other), np.minimum(one, other))
        while ((above := labels[labels]) != labels).any():
            labels = above
    return labels


def log_sum(log_weights: Floats) -> float:
    """Return the logarithm of a sum of exponentials."""
    top = log_weights.max(initial=-np.inf)
    return float(top + np.log(np.exp(log_weights - top).sum())) if top > -np.inf else -np.inf


def log(weights: Any) -> Floats:
    """Return logarithms, with minus infinity for 0."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(weights, np.float64))
