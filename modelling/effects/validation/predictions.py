"""What a fit predicts for many patients, and how unsure it is of any average of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Codes, Floats
from ...families.endpoint import Endpoint
from ...model.posterior import Posterior
from ...study.trial import Rows
from ..trials import in_trial

_WORK, _FEWEST_DRAWS = 8_000_000, 100
"""Patients times draws. A mean of the fewest draws is within a tenth of its posterior sd."""
_SAMPLED_PATIENTS, _SAMPLED_DRAWS = 2000, 400
_CHUNK_VALUES, _MOST_CHUNK_ROWS = 400_000, 4096


@dataclass(frozen=True)
class Predicted:
    mean: Floats
    """Each patient's posterior mean."""
    sampled: Codes
    """Evenly spread patients, who stand for them all where draws are needed."""
    draws: Floats
    """Of those patients."""

    def error(self, loadings: Floats) -> float:
        """The posterior standard deviation of the sum of the predictions, each times its loading."""
        sums = loadings[self.sampled] @ self.draws
        return float(sums.std()) * len(self.mean) / len(self.sampled)


@dataclass(frozen=True)
class Predicting:
    posterior: Posterior
    endpoint: Endpoint
    trial: int

    def levels(self, rows: Rows) -> Predicted:
        """The risk, mean or rate under each row's own arm."""
        return self._predicted(rows, None)

    def benefits(self, rows: Rows, controls: Codes) -> Predicted:
        """What each row gains from its own arm over its control. Above 0 is better."""
        return self._predicted(rows, controls)

    def _predicted(self, rows: Rows, controls: Codes | None) -> Predicted:
        is_costly = self.posterior.rival or self.posterior.model.margins
        work = len(rows) * (self.endpoint.family.slots + 1 if is_costly else 1)
        mean = np.empty(len(rows))
        for some, values in self._draws(rows, controls, max(_WORK // work, _FEWEST_DRAWS)):
            mean[some] = values.mean(axis=1)
        steps = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLED_PATIENTS))
        sampled = np.argsort(mean)[steps.round().astype(np.intp)]
        theirs = None if controls is None else controls[sampled]
        places, draws = zip(*self._draws(rows.take(sampled), theirs, _SAMPLED_DRAWS), strict=True)
        # Rounded, so that patients who differ only by the last bits of a sum are alike.
        step = 1e-10 * self.endpoint.measures.difference.size
        mean = np.round(mean / step) * step
        return Predicted(mean, sampled[np.concatenate(places)], np.concatenate(draws))

    def _draws(
        self, rows: Rows, controls: Codes | None, count: int
    ) -> Iterator[tuple[Codes, Floats]]:
        """A few patients at a time: their positions, and about `count` draws for each."""
        posterior = _thinned(self.posterior, max(self.posterior.diagnostics.draws // count, 1))
        size = min(_CHUNK_VALUES // posterior.coefficients.shape[1] + 1, _MOST_CHUNK_ROWS)
        difference = self.endpoint.measures.difference
        for arm in np.unique(rows.arm).tolist():
            members = np.flatnonzero(rows.arm == arm)
            arms = [arm] if controls is None else [arm, int(controls[members[0]])]
            for some in np.split(members, range(size, len(members), size)):
                under = in_trial(posterior, rows.take(some), arms, self.trial)
                expected = [self.endpoint.expected(each) for each in under]
                if controls is None:
                    yield some, expected[0].level
                else:
                    yield some, difference.better * difference.compute(*expected)


def _thinned(posterior: Posterior, every: int) -> Posterior:
    draws = {name: values[:, ::every] for name, values in posterior.draws.items()}
    rival = _thinned(posterior.rival, every) if posterior.rival else None
    return replace(posterior, draws=draws, rival=rival)
