"""Whether this installation can fit, asked without importing the sampler."""

import platform
from importlib.util import find_spec

from .errors import EffectLensError


def how_to_get_fit() -> str:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        return (
            "Fitting needs Numba, which has no build for Intel Macs. Fit on another machine, and open "
            "the fit file here. On a Mac with an Apple chip, use a Python built for arm64."
        )
    return (
        "Fitting needs the fit extra, which is not installed. In a checkout of EffectLens, run: "
        'pip install ".[fit]". From a wheel or a git URL, ask for effectlens[fit].'
    )


HOW_TO_GET_FIT = how_to_get_fit()


def can_fit() -> bool:
    return all(map(find_spec, ("nutpie", "numba", "joblib", "pooch")))


def require_fit_extra() -> None:
    if not can_fit():
        raise EffectLensError(HOW_TO_GET_FIT)
