"""What several families' kernels use."""

from math import factorial

import numpy as np

from ....arrays import Codes, Floats
from ..compiled import inner

_TAYLOR = tuple(1 / factorial(power) for power in range(14, -1, -1))
_ARTANH = tuple(1 / power for power in range(19, 0, -2))
_BITS_OF_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))
_LARGEST = 40.0
# A block's factors, each at most 2, are multiplied before one logarithm: 2**1000 fits a float.
_BLOCK = 1000


def in_runs(key: Codes, count: int) -> tuple[Codes, Codes]:
    """An order that puts rows of one key together, and where each of the `count` runs starts and ends."""
    return np.argsort(key, kind="stable"), np.append(0, np.cumsum(np.bincount(key, None, count)))


@inner
def quick_exp(value: float) -> float:
    """exp to 1e-14 from -40 to 40, in arithmetic that vectorises where a call to exp does not."""
    held = value if value > -_LARGEST else -_LARGEST
    small = (held if held < _LARGEST else _LARGEST) / 64.0
    result = 0.0
    for coefficient in _TAYLOR:
        result = result * small + coefficient
    for _ in range(6):
        result *= result
    return result


@inner
def quick_log1p(value: float) -> float:
    """log(1 + value) to 1e-15 for a finite value of 0 or more, in arithmetic that vectorises."""
    bits = np.float64(1.0 + value).view(np.int64)
    power = (bits - _BITS_OF_ROOT_HALF) >> 52
    rest = np.int64(bits - (power << 52)).view(np.float64)  # From √½ to √2.
    ratio = (rest - 1.0 if power else value) / (rest + 1.0)
    result = 0.0
    for coefficient in _ARTANH:
        result = result * ratio * ratio + coefficient
    return float(np.int32(power) * np.log(2.0) + 2.0 * ratio * result)


@inner
def logistic(
    eta: Floats, cut: float, events: Floats, totals: Floats, repeated: Codes, by_eta: Floats
) -> tuple[float, float]:
    """The binomial log-likelihood at the log-odds eta - cut, and the sum of what it adds to `by_eta`.

    `repeated` lists the rows whose total is not 1.
    """
    total, pull = 0.0, 0.0
    for start in range(0, len(eta), _BLOCK):
        block = slice(start, start + _BLOCK)
        own, happened, size, gradient = eta[block], events[block], totals[block], by_eta[block]
        product = 1.0
        for row in range(len(own)):
            value = own[row] - cut
            decay = quick_exp(-abs(value))
            product *= 1.0 + decay
            total += value * (happened[row] - (size[row] if value > 0 else 0.0))
            residual = happened[row] - size[row] * (1.0 if value > 0 else decay) / (1.0 + decay)
            gradient[row] += residual
            pull += residual
        total -= np.log(product)
    for row in repeated:
        total -= (totals[row] - 1.0) * np.log1p(np.exp(-abs(eta[row] - cut)))
    return total, pull
