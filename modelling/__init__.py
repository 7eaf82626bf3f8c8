"""EffectLens: from a randomised trial's data file to the bedside."""

from typing import TYPE_CHECKING

from .errors import EffectLensError

if TYPE_CHECKING:
    from .api import compare, exposure, fit, init, load, pymc_model
    from .result import Fit

__all__ = ["EffectLensError", "Fit", "compare", "exposure", "fit", "init", "load", "pymc_model"]


def __getattr__(name: str) -> object:
    """Import the interface on first use, so that `--help` and the app start without pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
