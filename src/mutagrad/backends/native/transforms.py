"""The transforms of Winograd's algorithm, from its interpolation points, and the kernel that applies them.

Along one dimension, `m` outputs of a kernel of size `r` read `m + r - 1` inputs. If that is the number of points,

    outputs = data_matrix(m).T @ ((weight_matrix(r) @ kernel) * (data_matrix(POINTS) @ inputs))

which takes one multiplication for each point. A plane is transformed along each dimension in turn.
"""

import numpy as np

from . import jit
from .builder import ELEMENTS, Code
from .values import Value

# With infinity, six points: more lose too many digits in float32. These lose about the fewest, and are exact in binary.
_FINITE = np.array([0, 0.625, -0.625, 1.5, -1.5])
POINTS = len(_FINITE) + 1
PAIRS = POINTS**2


def _evaluation(size: int) -> np.ndarray:
    """From a polynomial's coefficients to its values. At infinity that is its leading coefficient."""
    return np.vstack([np.vander(_FINITE, size, increasing=True), np.eye(size)[-1]])


def data_matrix(side: int) -> np.ndarray:
    """From a tile's outputs or, if `side` is `POINTS`, its inputs, to the points."""
    if side < POINTS:
        return _evaluation(side)
    # Each row is the polynomial that vanishes at all the other finite points.
    rows = [np.poly(np.delete(_FINITE, np.s_[point : point + 1]))[::-1] for point in range(POINTS)]
    return np.array([np.pad(row, (0, POINTS - len(row))) for row in rows])


def weight_matrix(size: int) -> np.ndarray:
    """From a kernel to the points. It takes the divisions, which leaves the data's matrices exact."""
    return _evaluation(size) / (data_matrix(POINTS) * _evaluation(POINTS)).sum(axis=1, keepdims=True)


def _factors(matrix: np.ndarray) -> list[np.ndarray]:
    """Two sparser matrices to apply in turn: opposite points share their even and odd parts."""
    pairs = np.eye(POINTS)
    for point in range(1, POINTS - 1, 2):
        pairs[point : point + 2, point : point + 2] = [[1, 1], [1, -1]]
    return [pairs @ matrix / np.abs(pairs).sum(axis=1, keepdims=True), pairs]


def _combined(coefficients: np.ndarray, values: list[Value]) -> Value:
    """The sum of the products, without those by 0 and 1."""
    terms = sorted(((float(c), value) for c, value in zip(coefficients, values) if c), key=lambda term: term[0] != 1)
    (first, total), *rest = terms
    total = total if first == 1 else total * first
    for c, value in rest:
        total = total + value if c == 1 else total - value if c == -1 else value.times_plus(value.matched(c)[1], total)
    return total


@jit.function
def transform(
    code: Code,
    to: Value,
    to_step: Value,
    to_column: Value,
    to_row: Value,
    source: Value,
    step: Value,
    column_step: Value,
    row_step: Value,
    columns: Value,
    rows: Value,
    bias: Value,
    *,
    dtype: np.dtype,
    lanes: int,
    side: int,
    back: bool,
    weights: bool,
) -> Value:
    """At each row and column, take vectors that are `step` apart to the points, or `back` by the transposed matrix.

    On the way back, inputs are added to, since their tiles overlap, and outputs get the vector at `bias`, unless
    that is 0. It returns whether some result that came back is not finite.
    """
    element = ELEMENTS[dtype]
    matrices = _factors(weight_matrix(side) if weights else data_matrix(side))
    if back:
        matrices = [matrix.T for matrix in reversed(matrices)]
    zero = code.constant(0, element, lanes)
    alarm, shift = code.variable(zero), code.variable(zero)
    with code.when(bias != 0):
        shift.value = bias.pointer(element).load(lanes)
    with code.loop(0, rows) as row, code.loop(0, columns) as column:
        reading = source.pointer(element) + (row * row_step + column * column_step)
        writing = to.pointer(element) + (row * to_row + column * to_column)
        values = [(reading + step * index).load(lanes) for index in range(POINTS if back else side)]
        for matrix in matrices:
            values = [_combined(line, values) for line in matrix]
        for index, value in enumerate(values):
            place = writing + to_step * index
            place.store(value + (place.load(lanes) if side == POINTS else shift.value) if back else value)
        if back:
            alarm.value = sum(values[1:], values[0]).times_plus(zero, alarm.value)
    return (alarm.value.sum() != 0).choose(1, 0)
