"""Whether this installation can fit, asked without importing the sampler."""

from importlib.util import find_spec

from .errors import EffectLensError

HOW_TO_GET_FIT = (
    "Fitting needs the fit extra, which is not installed. In a checkout of EffectLens, run: "
    'pip install ".[fit]". From a wheel or a git URL, ask for effectlens[fit].'
)


def can_fit() -> bool:
    return all(map(find_spec, ("nutpie", "numba", "joblib", "pooch")))


def require_fit_extra() -> None:
    if not can_fit():
        raise EffectLensError(HOW_TO_GET_FIT)
