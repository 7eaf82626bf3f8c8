"""The places on the pages that a family may fill. This one fills none, as suits a binary outcome."""

from collections.abc import Sequence

from ...arrays import Floats
from ...families.base import ObservedCurve, Predictor
from ...families.endpoint import Predictors
from ...model.stored_fit import StoredFit
from ..comparison import Comparison
from ..controls import Controls
from ..panels import Panels

_PLOTTED_DRAWS = 1000


class FamilyViews:
    pictures_a_mixture = True
    """Whether `picture` is also right for the average of unlike patients."""

    def controls(self, fit: StoredFit) -> Controls:
        """The control `at`, where there is a time or level to choose."""
        return {}

    def picture(
        self,
        comparison: Comparison,
        predictors: Predictors,
        interval: float,
        observed: Sequence[ObservedCurve] = (),
    ) -> Panels:
        """The panel `picture`: both arms' whole outcome, for one patient or for the trial.

        `observed` has the treated arm's crude curve and the control's, where it is for the trial.
        """
        return {}

    def departure(self, comparison: Comparison, predictors: Predictors, interval: float) -> Panels:
        """The panel `departure`: whether the effect changes with time or level."""
        return {}


def thinned(predictor: Predictor) -> Predictor:
    """With only as many draws as a curve needs."""
    every = max(predictor.eta.shape[-1] // _PLOTTED_DRAWS, 1)
    rival = thinned(predictor.rival) if predictor.rival else None
    return Predictor(predictor.eta[..., ::every], predictor.auxiliary[..., ::every], rival)


def is_clearly_apart(differences: Floats, comparisons: int = 1) -> bool:
    """Whether a 95% interval leaves out 0, allowing for the number of comparisons made."""
    above = float((differences > 0).mean())
    return min(above, 1 - above) < 0.025 / comparisons
