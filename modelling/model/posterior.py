"""One model and its draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from ..arrays import Codes, Floats
from ..families.base import Predictor
from ..study.spec import Frozen
from ..study.trial import Rows
from .terms import Model

if TYPE_CHECKING:
    import xarray as xr

type Stored = NDArray[np.float32]

AXES = {"beta": "coefficient", "sigma": "scale", "rho": "pair"}
"""Each posterior variable's own dimension. Users' names are coordinates, never variable names."""

MAX_RHAT = 1.01
MIN_ESS = 400

_DESIGN_ROWS = 2048
_CHUNK_ROWS = 64


def for_storage(values: Floats, significant_bits: int = 16) -> Stored:
    """Rounded: still far finer than sampling error, and a third or more smaller on disk."""
    bits, dropped = values.astype(np.float32).view(np.uint32), np.uint32(24 - significant_bits)
    half = np.uint32(1) << dropped - np.uint32(1)
    return np.asarray(((bits + half) >> dropped << dropped).view(np.float32))


class Diagnostics(Frozen):
    """The worst value over all parameters; None where it could not be computed."""

    rhat: float | None
    ess_bulk: float | None
    ess_tail: float | None
    divergences: int
    draws: int
    attempts: int = 1

    @property
    def problems(self) -> list[str]:
        if self.rhat is None or self.ess_bulk is None or self.ess_tail is None:
            return ["a chain did not move, so R-hat is undefined"]
        ess = min(self.ess_bulk, self.ess_tail)
        checks = (
            (self.rhat > MAX_RHAT, f"R-hat is {self.rhat:.3f}, above {MAX_RHAT}"),
            (ess < MIN_ESS, f"only {ess:.0f} effective draws, fewer than {MIN_ESS}"),
            (self.divergences > 0, f"{self.divergences} of {self.draws} draws diverged"),
        )
        return [problem for failed, problem in checks if failed]


@dataclass(frozen=True)
class Posterior:
    model: Model
    draws: dict[str, Stored]
    """For each of `AXES`: chains by draws by parameters."""
    stats: dict[str, NDArray[np.generic]]
    """The sampler's statistics: chains by draws."""
    convergence: Floats
    """R-hat, bulk ESS and tail ESS, by parameters in the order of `AXES`."""
    diagnostics: Diagnostics
    rival: Posterior | None = None
    """The posterior of a competing event's hazard, which shares no parameter with this one."""
    precision: type[np.floating] = np.float64
    """In which `eta` is worked out."""

    @cached_property
    def coefficients(self) -> Floats:
        """Coefficients by draws."""
        return self.pooled("beta")

    @cached_property
    def _in_precision(self) -> Floats:
        return cast(Floats, self.coefficients.astype(self.precision, copy=False))

    def pooled(self, variable: str) -> Floats:
        """Parameters by draws, with the chains end to end."""
        chains, draws, parameters = self.draws[variable].shape
        flat = self.draws[variable].reshape(chains * draws, parameters)
        return np.ascontiguousarray(flat.T, dtype=float)

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """The parameters' names, for each of `AXES`."""
        correlated = self.model.correlated.basis.names if self.model.correlated else ()
        pairs = zip(*np.tril_indices(len(correlated), -1), strict=True)
        return {
            "beta": self.model.coefficient_names,
            "sigma": [name for _, name in self.model.scales],
            "rho": [f"{correlated[column]} with {correlated[row]}" for row, column in pairs],
        }

    @cached_property
    def correlation_root(self) -> Floats:
        """For each draw, the Cholesky factor of the correlated term's correlation matrix."""
        assert self.model.correlated
        order, below = len(self.model.correlated.basis.names), self.pooled("rho")
        # The ridge covers the rounding of stored draws; only the lower triangle is read.
        matrices = np.tile(np.eye(order) * (1 + order * 2e-5), (below.shape[1], 1, 1))
        matrices[:, *np.tril_indices(order, -1)] = below.T
        return np.linalg.cholesky(matrices).astype(float)

    @cached_property
    def _auxiliary(self) -> Floats:
        """The carriers' columns by slots by draws."""
        design, used = self.model.auxiliary_design
        return design @ self.coefficients[used]

    def auxiliary(self, carriers: Floats, every: int = 1) -> Floats:
        """Slots by rows by draws, from `Model.carriers`; with one row where all agree."""
        distinct = carriers[:1] if (carriers == carriers[:1]).all() else carriers
        return np.tensordot(distinct, self._auxiliary[:, :, ::every], 1).swapaxes(0, 1)

    def eta(self, rows: Rows) -> Floats:
        """The linear predictor, such as the log-odds: rows by draws."""
        return self._times(*self.model.design(rows))

    def _times(self, design: Floats, used: Codes) -> Floats:
        return np.asarray(design.astype(self.precision, copy=False) @ self._in_precision[used])

    def mean_eta(self, rows: Rows) -> Floats:
        """Each row's linear predictor at the posterior mean."""
        mean, starts = self.coefficients.mean(axis=1), range(0, len(rows), _DESIGN_ROWS)
        designs = (self.model.design(rows.take(slice(n, n + _DESIGN_ROWS))) for n in starts)
        return np.concatenate([design @ mean[used] for design, used in designs])

    def predictor(self, rows: Rows) -> Predictor:
        rival = self.rival.predictor(rows) if self.rival else None
        return Predictor(self.eta(rows), self.auxiliary(self.model.carriers(rows)), rival)

    def under_arms(
        self, rows: Rows, arms: Sequence[int], shifts: Floats | None = None
    ) -> list[Predictor]:
        """These patients in each arm or margin. `shifts`, arms by draws, add to the linear predictor."""
        mixes = [self.model.mix(arm) for arm in arms]
        real = list(dict.fromkeys(arm for mix in mixes for arm in mix))
        found = dict(zip(real, self._under(rows, real), strict=True))
        if shifts is not None:
            found = {arm: each.shifted(shifts[arm]) for arm, each in found.items()}
        return [
            self.model.family.mixed([found[arm] for arm in mix], list(mix.values()))
            for mix in mixes
        ]

    def _under(self, rows: Rows, arms: Sequence[int]) -> list[Predictor]:
        """Later arms are the first plus what differs: quicker, and rounding cancels in a contrast."""
        count = len(rows)
        each = rows.take(np.tile(np.arange(count), len(arms))).in_arm(np.repeat(arms, count))
        design, used = self.model.design(each)
        first, *others = np.split(design, len(arms))
        etas = []
        for columns in (first, *(other - first for other in others)):
            is_used = columns.any(axis=0)
            etas.append(self._times(columns[:, is_used], used[is_used]))
        for eta in etas[1:]:
            eta += etas[0]
        carriers = np.split(self.model.carriers(each), len(arms))
        rivals = self.rival._under(rows, arms) if self.rival else [None] * len(arms)
        return list(map(Predictor, etas, map(self.auxiliary, carriers), rivals, strict=True))

    def predictors_in(
        self, rows: Rows, arm: int, every: int = 1
    ) -> Iterator[tuple[slice, Predictor]]:
        """As `predictors`, with every patient in one arm or margin."""
        mix = self.model.mix(arm)
        for parts in zip(*(self.predictors(rows.in_arm(each), every) for each in mix), strict=True):
            yield (
                parts[0][0],
                self.model.family.mixed([each for _, each in parts], list(mix.values())),
            )

    def predictors(self, rows: Rows, every: int = 1) -> Iterator[tuple[slice, Predictor]]:
        """A few rows at a time, so that memory stays small, for every so many draws."""
        rivals = self.rival.predictors(rows, every) if self.rival else None
        for start in range(0, len(rows), _DESIGN_ROWS):
            some = rows.take(slice(start, start + _DESIGN_ROWS))
            (design, used), carriers = self.model.design(some), self.model.carriers(some)
            coefficients = self.coefficients[used, ::every]
            for offset in range(0, len(design), _CHUNK_ROWS):
                chunk = slice(offset, offset + _CHUNK_ROWS)
                eta, own = design[chunk] @ coefficients, self.auxiliary(carriers[chunk], every)
                place = slice(start + offset, start + offset + len(eta))
                yield place, Predictor(eta, own, next(rivals)[1] if rivals else None)

    def to_arviz(self) -> xr.DataTree:
        import xarray as xr  # Slow to import, and no page needs it.

        chains, draws, _ = self.draws["beta"].shape
        sample = {"chain": np.arange(chains), "draw": np.arange(draws)}
        present = {name: axis for name, axis in AXES.items() if self.names[name]}
        posterior = xr.Dataset(
            {name: ((*sample, axis), self.draws[name]) for name, axis in present.items()},
            coords=sample | {axis: self.names[name] for name, axis in present.items()},
        )
        stats = xr.Dataset({name: (tuple(sample), v) for name, v in self.stats.items()}, sample)
        return xr.DataTree.from_dict({"posterior": posterior, "sample_stats": stats})
