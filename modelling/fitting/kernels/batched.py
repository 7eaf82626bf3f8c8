"""Linear algebra on stacks of small matrices, compiled."""

import numpy as np

from ...arrays import Floats
from .compiled import inner, spliced

# Below this many multiplications, calling BLAS costs more than it saves.
_WORTH_BLAS = 250


@inner
def transposed(stack: Floats) -> Floats:
    count, rows, columns = stack.shape
    result = np.empty((count, columns, rows))
    for item in range(count):
        for row in range(rows):
            for column in range(columns):
                result[item, column, row] = stack[item, row, column]
    return result


@spliced
def _multiply(
    left: Floats, right: Floats, result: Floats, rows: int, depth: int, columns: int
) -> None:
    for item in range(len(left)):
        for row in range(rows):
            for column in range(columns):
                total = 0.0
                for step in range(depth):
                    total += left[item, row, step] * right[item, step, column]
                result[item, row, column] = total


@inner
def product(left: Floats, right: Floats) -> Floats:
    count, rows, depth = left.shape
    columns = right.shape[2]
    result = np.empty((count, rows, columns))
    if rows * depth * columns >= _WORTH_BLAS:
        for item in range(count):
            np.dot(left[item], right[item], result[item])
        return result
    size = rows if rows == depth == columns else 0
    # With its size a constant, a trial's or a centre's small product unrolls and is several times faster.
    if size == 2:
        _multiply(left, right, result, 2, 2, 2)
    elif size == 3:
        _multiply(left, right, result, 3, 3, 3)
    elif size == 4:
        _multiply(left, right, result, 4, 4, 4)
    elif size == 5:
        _multiply(left, right, result, 5, 5, 5)
    elif size == 6:
        _multiply(left, right, result, 6, 6, 6)
    else:
        _multiply(left, right, result, rows, depth, columns)
    return result


@inner
def sandwich(outer: Floats, middle: Floats) -> Floats:
    """outer' middle outer."""
    return product(transposed(outer), product(middle, outer))


@inner
def accumulate(total: Floats, weight: float, addend: Floats) -> None:
    flat_total, flat_addend = total.ravel(), addend.ravel()
    for n in range(len(flat_total)):
        flat_total[n] += weight * flat_addend[n]


@inner
def inverse_root(stack: Floats) -> Floats:
    """The inverse of the lower Cholesky factor of I + each matrix; NaN where there is none."""
    count, size, _ = stack.shape
    inverse = np.zeros((count, size, size))
    root, columns = np.empty((size, size)), np.empty((size, size))
    for item in range(count):
        for row in range(size):
            squares = 0.0
            for column in range(row):
                total = 0.0
                for step in range(column):
                    total += root[row, step] * root[column, step]
                root[row, column] = (stack[item, row, column] - total) * columns[column, column]
                squares += root[row, column] ** 2
            pivot = 1.0 / np.sqrt(1.0 + stack[item, row, row] - squares)
            inverse[item, row, row] = columns[row, row] = pivot
            for column in range(row):
                total = 0.0
                for step in range(np.uintp(column), np.uintp(row)):
                    total += root[row, step] * columns[column, step]
                inverse[item, row, column] = columns[column, row] = -total * pivot
    return inverse
