"""Finding numbers that are not measurements like the rest: codes for missing, and far values.

Each test takes a number per patient, NaN where missing, and gives the distinct suspect values.
"""

import re
from collections.abc import Mapping

import numpy as np
from scipy.special import gammainc, stdtr

from ...arrays import Floats
from ..names import level_key, spell

_CODE = re.compile(r"-?(9+[78]?|99+[56]|9+\.9+|77+|88+|6666*)|-[1-8]|-?9{3,}0|-1000*|-1111*")
_NINES = re.compile(r"-?99+(\.9+)?")
_NO_VALUE = re.compile(
    r"missing|unknown|refus|declin|(do ?n.t|do not) know|no (answer|data|response)|^n/?[adk]$"
    r"|not (recorded|known|done|measured|assessed|available|applicable|asked|stated|reported)"
    r"|unbekannt|fehl(t|end)|keine angabe|inconnu|manquant|desconoc|desconhec|onbekend|mancante"
)
MOST_LISTED = 10
"""The most far values that it is reasonable to list as missing."""
_FEW = 0.05
"""The largest share of patients that counts as a few."""


def missing_codes(values: Floats, labels: Mapping[str, str] | None = None) -> list[float]:
    """Values such as 999 or -9 that stand apart from the rest; `labels` are the file's, by code."""
    rest = np.sort(values[np.isfinite(values)])
    codes: list[float] = []
    for find in (lambda x: _labelled(x, labels or {}), _highest, _lowest, _heaped, _detached):
        if len(rest) and rest[0] < rest[-1]:
            codes += find(rest)
            rest = rest[~np.isin(rest, codes)]
    return sorted(codes)


def far_values(values: Floats) -> list[float]:
    """Values that would dominate a fit, and that the tail of the rest does not lead up to."""
    values = values[np.isfinite(values)]
    if len(values) < 10:
        return []
    if others := _second_unit(values):
        return others
    distances = np.abs(values - np.median(values))
    order = np.argsort(-distances)
    values, distances = values[order], distances[order]
    most = min(max(3, int(_FEW * len(values))), int(np.count_nonzero(distances)) - 5)
    if most < 1:
        return []
    squares = np.cumsum((distances / distances[0]) ** 2)
    is_gap = distances[:most] > 3 * distances[1 : most + 1]
    for count in np.flatnonzero(is_gap & (squares[:most] > squares[-1] / 3))[::-1] + 1:
        far, rest = values[:count], values[count:]
        if _breaks_tail(distances, count, _step(rest)) or _in_another_unit(far, rest):
            return [float(value) for value in np.unique(far)]
    return []


def is_skewed(values: Floats) -> bool:
    """Whether many values have so long a tail that a straight line would follow the tail alone."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    return len(np.unique(values)) >= 50 and bool(high - middle > 3 * (middle - low))


def is_code(value: float) -> bool:
    """Whether it is shaped like a code for missing, as 999 and -9 are."""
    return bool(_CODE.fullmatch(spell(float(value))))


def is_nines(value: float) -> bool:
    """Whether it is a run of nines, as 99 and 999.9 are."""
    return bool(_NINES.fullmatch(spell(float(value))))


def says_no_value(label: str) -> bool:
    """Whether it is a way of writing unknown, such as "Not assessed"."""
    return bool(_NO_VALUE.search(level_key(label)))


def is_round(value: float) -> bool:
    """Whether it has at most one digit other than 0."""
    return len(spell(float(value)).strip("-0.")) <= 1


def _step(values: Floats) -> float:
    """The precision to which values were recorded, as far as their spacing shows it."""
    return float(np.diff(np.unique(values)).min(initial=1))


def _labelled(values: Floats, labels: Mapping[str, str]) -> list[float]:
    """Those labelled as missing, or labelled and set apart. The ends of a scale are neither."""
    if not labels:
        return []
    distinct = np.unique(values).tolist()
    named = {value: labels[spell(value)] for value in distinct if spell(value) in labels}
    plain = [value for value in distinct if value not in named]

    def is_apart(value: float) -> bool:
        if not plain:
            return False
        gap, span = max(plain[0] - value, value - plain[-1]), plain[-1] - plain[0]
        is_only_sign = value < 0 <= plain[0] and len(plain) > 5
        is_far = value != 0 and gap > max(span, 5)
        return is_only_sign or is_far or (is_code(value) and gap > max(2, span / 8))

    return [v for v, label in named.items() if says_no_value(label) or is_apart(v)]


def _highest(values: Floats) -> list[float]:
    """Codes above all of the other sorted values."""
    for codes in _outermost_codes(np.unique(values)[::-1]):
        rest = values[values < codes[-1]]
        if codes[-1] > 0 and _stands_apart(codes[-1], len(values) - len(rest), rest):
            return codes
    return []


def _lowest(values: Floats) -> list[float]:
    """Negative codes below all of the other sorted values."""
    for codes in _outermost_codes(np.unique(values)):
        code, rest = codes[-1], values[values > codes[-1]]
        count = len(values) - len(rest)
        is_run = len(codes) > 2 and code > -7  # -3, -2, -1 is the low end of a scale
        if code >= 0 or is_run or (code > -7 and rest[0] < 0):
            continue
        if _stands_apart(-code, count, -rest[::-1]):
            return codes
        if rest[0] >= 0:  # no other value has this sign, so a smaller gap will do
            crowds_zero = rest[-1] >= 10 * max(rest[len(rest) // 4], 1) and len(rest) >= 50
            expected = _step(rest) / (rest[0] - code)
            if crowds_zero or code < -50 or (expected < 0.2 and gammainc(count, expected) < 1e-4):
                return codes
    return []


def _outermost_codes(distinct: Floats) -> list[list[float]]:
    """Each run of code-like values that starts with the first, the longest first."""
    run: list[float] = []
    for value in distinct[:-1]:
        if not is_code(value):
            break
        run.append(float(value))
    return [run[:length] for length in range(len(run), 0, -1)]


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    """Whether `count` patients at `code` are too many for the sorted values below to explain.

    The top of a scale also collects patients, but there the others crowd up to it.
    """
    lower, median, upper = np.quantile(rest, [0.25, 0.5, 0.75])
    gap, window = code - rest[-1], (code - median) / 4
    near = np.count_nonzero(rest > code - window)
    if code < upper + 1.5 * (upper - lower) or count < 3 * near or gap < 1.5 * _step(rest):
        return False
    is_remote = gap > rest[-1] - rest[0]
    if len(rest) < 30 and not is_remote:  # too few to show where the rest would end
        return False
    expected = (near + 1) * _step(rest) / max(gap, window)
    return bool(gammainc(count, expected) < (2e-3 if is_remote else 2e-5))


def _heaped(values: Floats) -> list[float]:
    """Runs of nines in among the real values, held by far more patients than any value nearby."""
    distinct, counts = np.unique(values, return_counts=True)

    def is_heap(i: int) -> bool:
        is_near = (np.abs(distinct - distinct[i]) <= 3) | (np.abs(np.arange(len(counts)) - i) <= 5)
        return bool(counts[i] >= 5 * np.sort(counts[is_near])[-2])

    common = np.flatnonzero(counts[2:-2] >= 10) + 2
    nines = [int(i) for i in common if is_nines(distinct[i])]
    return [float(distinct[i]) for i in nines if is_heap(i)]


def _detached(values: Floats) -> list[float]:
    """Any number that several patients share far beyond a measurement, as a blood pressure of 0."""
    codes = []
    for end in (values[0], values[-1]):
        rest = values[values != end]
        if len(values) - len(rest) < 3 or len(rest) < 30 or len(np.unique(rest)) < 12:
            continue
        gap, (lower, upper) = np.abs(rest - end).min(), np.quantile(rest, [0.25, 0.75])
        if is_round(end) and gap > (
            2 * (upper - lower) if end == 0 < rest[0] else 1.5 * np.ptp(rest)
        ):
            codes.append(float(end))
    return codes


def _second_unit(values: Floats) -> list[float]:
    """The smaller of two sets of measurements that lie further apart, by ratio, than either spans."""
    ordered = np.sort(values)
    if ordered[0] <= 0 or len(np.unique(ordered)) < 20:
        return []
    logs = np.log(ordered)
    cut = int(np.diff(logs).argmax()) + 1
    smaller = min(ordered[:cut], ordered[cut:], key=len)
    spans = np.log(5), np.ptp(logs[:cut]), np.ptp(logs[cut:])
    is_apart = len(np.unique(smaller)) >= 5 and logs[cut] - logs[cut - 1] > max(spans)
    return np.unique(smaller).tolist() if is_apart else []


def _breaks_tail(distances: Floats, count: int, step: float) -> bool:
    """Whether the gap after the `count` largest distances is too wide even for a power-law tail.

    In such a tail, rank times the gap between logs is exponential (Hill's estimator).
    """
    size = int(np.clip(np.count_nonzero(distances) // 5, 4, 100))
    logs = np.log(distances[: count + size + 1][distances[: count + size + 1] > 0])
    gaps = -np.diff(logs) * np.arange(1, len(logs))
    usual = gaps[count:].mean() + step / distances[count]
    size = len(gaps) - count
    return bool((1 + gaps[count - 1] / (size * usual)) ** -size < 2e-5)


def _in_another_unit(far: Floats, rest: Floats) -> bool:
    """Whether they differ fivefold from any other value, and lie beyond a lognormal tail (Grubbs's test)."""
    logs = np.log(rest[rest > 0])
    if rest.min() < 0 or far.min() <= 0 or len(logs) < 5:
        return False
    if not ((far > 5 * rest.max()) | (far < rest.min() / 5)).all():
        return False
    spread = max(logs.std(ddof=1), _step(rest) / rest.max())
    t = np.abs(np.log(far) - logs.mean()).min() / spread
    return bool(len(logs) * stdtr(len(logs) - 1, -t) < 1e-4)
