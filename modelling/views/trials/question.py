"""The Trials page's question, in a study with arms."""

from ...effects.contrasts import Pair, find_pair
from ...effects.family_checks import family_warnings
from ...effects.losses import loss_warnings
from ...effects.network import network_warnings, pair_name
from ...effects.prior_conflicts import prior_warnings
from ...model.ladder import CONSTANT
from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import model_title
from ..controls import Settings
from ..question import Question


def fit_warnings(fit: StoredFit, pair: Pair) -> list[str]:
    return [
        *prior_warnings(fit, CONSTANT),
        *family_warnings(fit),
        *network_warnings(fit),
        *loss_warnings(fit, pair),
    ]


def question(fit: StoredFit, settings: Settings) -> Question:
    """From whichever settings a panel read."""
    is_pair = "treated" in settings
    pair = find_pair(fit, (settings["treated"], settings["control"]) if is_pair else None)
    return Question(
        words.source_of(fit.study),
        comparison=pair_name(fit, pair) if is_pair else "Every arm",
        endpoint=fit.study.outcome.name,
        model=model_title(fit, CONSTANT),
        interval=f"{settings['interval']:g}%" if "interval" in settings else "",
        warnings=(*fit.problems, *fit_warnings(fit, pair)),
    )
