"""Walks along one dimension of an array that has at least one."""

import numpy as np

# Up to this length or size, or for narrow dtypes, NumPy's stable sort is as quick as its others.
LONG_ROW, FEW_TO_SORT = 16, 512


def running(a: np.ndarray, dim: int, multiply: bool, backwards: bool) -> np.ndarray:
    """Sums or products of int64, or of floats kept in float64, from the start of a dimension or from its end."""
    order = (slice(None),) * dim + (slice(None, None, -1 if backwards else 1),)
    kept_in = np.float64 if a.dtype.kind == "f" else np.int64
    totals = (np.multiply if multiply else np.add).accumulate(a[order], dim, kept_in)
    return totals[order].astype(a.dtype, "C", copy=backwards)


def running_extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """The extreme so far, and the last place that has it. NaN beats any number."""
    values = (np.maximum if largest else np.minimum).accumulate(a, dim)
    places = np.arange(a.shape[dim]).reshape(-1, *[1] * (a.ndim - dim - 1))
    indices = np.maximum.accumulate(np.where((a == values) | (a != a), places, 0), dim, out=np.empty(a.shape, np.int64))
    return taken(a, indices, dim), indices


def extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """The extreme, and the first place that has it, with the dimension kept. NaN beats any number."""
    indices = a.argmax(dim, keepdims=True) if largest else a.argmin(dim, keepdims=True)
    return taken(a, indices, dim), indices


def _packed_order(rows: np.ndarray, descending: bool) -> np.ndarray:
    """A float32 and its place fit in one integer, and NumPy sorts those with vector instructions."""
    numbers = np.add(rows, 0, order="C")  # which makes -0.0 tie with 0.0
    np.copyto(numbers, np.nan, where=numbers != numbers)
    keys = numbers.view(np.int32)
    keys ^= (keys >> 31) & 0x7FFFFFFF
    packed = np.left_shift(~keys if descending else keys, 32, dtype=np.int64)
    packed |= np.arange(rows.shape[-1])
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def _packed_integers(rows: np.ndarray, descending: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """The same for integers, unless they are too far apart."""
    low, high, bits = int(rows.min()), int(rows.max()), (rows.shape[-1] - 1).bit_length()
    if (width := (high - low).bit_length() + bits) > 63:
        return None
    kind = np.int64 if width > 31 else np.int32
    wide = rows.astype(np.int64, copy=False)
    packed: np.ndarray = (high - wide if descending else wide - low).astype(kind, "C", copy=False)
    packed <<= bits
    packed |= np.arange(rows.shape[-1], dtype=kind)
    packed.sort()
    indices, gaps = np.bitwise_and(packed, 2**bits - 1, dtype=np.int64), np.right_shift(packed, bits, dtype=np.int64)
    return (high - gaps if descending else gaps + low).astype(rows.dtype, copy=False), indices


def in_order(rows: np.ndarray, descending: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The values and indices of a stable sort along the last dimension."""
    if rows.dtype.char == "f" and rows.size > FEW_TO_SORT and rows.shape[-1] < 2**32:
        indices = _packed_order(rows, descending)
        return taken(rows, indices, rows.ndim - 1), indices
    is_wide = rows.dtype.kind == "i" and rows.itemsize >= 4
    if is_wide and rows.size > FEW_TO_SORT and (found := _packed_integers(rows, descending)):
        return found
    if descending:
        values, indices = in_order(rows[..., ::-1])
        return values[..., ::-1], rows.shape[-1] - 1 - indices[..., ::-1]
    length, last = rows.shape[-1], rows.ndim - 1
    if length <= LONG_ROW or rows.size <= FEW_TO_SORT or rows.itemsize < 4:
        indices = rows.argsort(kind="stable")
        return taken(rows, indices, last), indices
    # The unstable sort is several times faster, even with a second one to put the ties in order.
    indices = rows.argsort()
    values = taken(rows, indices, last)
    rises = (values[..., :-1] != values[..., 1:]) & (values[..., :-1] == values[..., :-1])  # NaNs tie too
    if np.count_nonzero(rises) < rises.size:
        tied = ~rises.all(-1)
        runs = np.cumsum(np.insert(rises[tied], 0, False, -1), -1) * length
        indices[tied] = np.sort(runs + indices[tied]) - runs
        values[tied] = np.take_along_axis(rows[tied], indices[tied], -1)  # 0.0 ties with -0.0
    return values, indices


def top(rows: np.ndarray, count: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """The start of `in_order`."""
    length, last = rows.shape[-1], rows.ndim - 1
    if length <= max(LONG_ROW, count) or not count:
        values, indices = in_order(rows, largest)
        if count == length and not largest:  # or they may be views that run backwards
            return np.ascontiguousarray(values), np.ascontiguousarray(indices)
        return values[..., :count].copy(), indices[..., :count].copy()
    chosen = rows.argpartition(-count)[..., -count:] if largest else rows.argpartition(count - 1)[..., :count]
    chosen = np.sort(chosen)
    values, order = in_order(taken(rows, chosen, last), largest)
    values, indices = values.copy(), taken(chosen, order, last)
    # Where the last place is tied, the partition may have chosen any of the rivals.
    bar = values[..., -1:]
    tied = (np.add.reduce(rows == bar, -1) > np.add.reduce(values == bar, -1)) | (bar != bar)[..., 0]
    if tied.any():
        values[tied], indices[tied] = (part[..., :count] for part in in_order(rows[tied], largest))
    return values, indices.copy()


def search(line: np.ndarray, values: np.ndarray, right: bool) -> np.ndarray:
    """Where each value would go in a sorted vector: before its equals, or after them. NaN is the largest."""
    return line.searchsorted(values, "right" if right else "left")


def taken(a: np.ndarray, indices: np.ndarray, dim: int) -> np.ndarray:
    """`np.take_along_axis`, which is slow to start, in C order."""
    if a.ndim == 1:
        return a[indices]
    if dim == a.ndim - 1 and a.size and a.flags.c_contiguous:  # one flat index is much the quickest
        return a.take(indices + np.arange(0, a.size, a.shape[-1]).reshape(*a.shape[:-1], 1))
    return np.ascontiguousarray(np.take_along_axis(a, indices, dim))
