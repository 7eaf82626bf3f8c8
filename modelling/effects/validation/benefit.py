"""Among randomised patients: whether the predicted benefit is real, and worth choosing by."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot

import numpy as np

from ...arrays import Codes, Floats, Mask
from ...disclosure import rounded
from ...families.measures import Measures
from .calibration import bands_of
from .findings import Estimated, Finding, Part, checked
from .observations import Observed
from .predictions import Predicted
from .regression import IDENTITY, departure

_SLIGHT = 0.25
"""A miss of under this share of the predicted benefit, or of its slope."""
_STEPS_PER_QUARTER = 5


@dataclass(frozen=True)
class Randomised:
    """The patients who had either of two arms, in strata that hold both."""

    is_treated: Mask
    strata: Codes
    observed: Observed
    level: Floats
    """Predicted, under the arm that each had."""
    benefit: Predicted
    measures: Measures

    @cached_property
    def _weighted(self) -> Observed:
        """So that each stratum counts alike in both arms, whatever its allocation."""
        sizes = np.bincount(self.strata)[self.strata]
        share = np.bincount(self.strata, self.is_treated)[self.strata] / sizes
        allocated = np.where(self.is_treated, share, 1 - share)
        return self.observed._replace(weights=self.observed.weights / allocated)

    @cached_property
    def _classes(self) -> Floats:
        treated = self.observed.classes * self.is_treated[:, None]
        return np.hstack([treated, self.observed.classes - treated])

    @cached_property
    def _quarters(self) -> Codes:
        return bands_of(self.benefit.mean, self._classes, 4)

    def _gain(self, treated: float, control: float) -> float:
        return self.measures.difference.better * self.measures.difference_of(treated, control)

    def _seen(self, rows: Mask) -> Estimated:
        """The crude benefit among these patients."""
        treated, control = (
            self._weighted.take(rows & side).mean() for side in (self.is_treated, ~self.is_treated)
        )
        return Estimated(
            self._gain(treated.value, control.value), hypot(treated.error, control.error)
        )

    def _beside(self, part: Part, rows: Mask) -> Finding:
        expected = np.average(self.benefit.mean[rows], weights=self._weighted.weights[rows])
        return self._seen(rows).finding(part, "benefit", int(rows.sum()), float(expected))

    def overall(self) -> Iterator[Finding]:
        """The average benefit; and its slope, which is 0 if predictions do not tell who gains more."""
        predicted, weights = self.benefit.mean, self._weighted.weights
        found = self._beside("overall", np.ones(len(predicted), bool))
        size = abs(found.expected or 0)
        fit_error = self.benefit.error(weights / weights.sum())
        yield checked(found, fit_error, slight=_SLIGHT * size, vague=size)
        if not self._quarters.any():
            return
        centred = predicted - np.average(predicted, weights=weights)
        side = self._gain(1.0, 0.0) * (self.is_treated - 0.5)
        design = np.column_stack([np.ones(len(side)), side, centred, side * centred])
        if fitted := departure(design, self.level, self._weighted, IDENTITY):
            (value, error), loadings = fitted
            slope = Estimated(1 + value, error).finding("overall", "benefit_slope", len(side), 1.0)
            yield checked(slope, self.benefit.error(loadings * side), slight=_SLIGHT, vague=1.0)

    def by_quarter(self) -> Iterator[Finding]:
        for band in range(self._quarters.max() + 1):
            yield replace(self._beside("benefit", self._quarters == band), band=band + 1)

    def decision_curve(self) -> Iterator[Finding]:
        """Net benefit over treating nobody: the share treated, times their benefit less the threshold.

        This is the curve of Vickers, Kattan and Sargent. Its thresholds lie between steps within
        the quarters, so that no two numbers differ by only a few patients.
        """
        predicted, count = self.benefit.mean, len(self.level)
        thresholds = [0.0] if predicted.min() > 0 else []
        for band in range(self._quarters.max() + 1):
            rows = self._quarters == band
            steps = bands_of(predicted[rows], self._classes[rows], _STEPS_PER_QUARTER)
            thresholds += [predicted[rows][steps == n].max() for n in range(steps.max() + 1)]
        everyone = self._seen(np.ones(count, bool))
        for threshold in (x for x in thresholds[:-1] if x >= 0):
            chosen, cost = predicted > threshold, rounded(threshold)
            for measure, treated, (value, error) in (
                ("treat_by_model", int(chosen.sum()), self._seen(chosen)),
                ("treat_all", count, everyone),
            ):
                net = Estimated(treated / count * (value - cost), treated / count * error)
                yield replace(net.finding("decision", measure, treated), threshold=cost)
