"""The pointwise log-likelihood, as ArviZ reads it. No fit file holds it: it describes patients."""

from dataclasses import replace

import numpy as np
import xarray as xr

from ...errors import EffectLensError
from ...model.posterior import Posterior
from ...model.stored_fit import Record
from ...study.coding.frequencies import as_patients
from ...study.trial import Trial
from ..provenance import data_hash
from .cross_validation import log_densities, points_of


def log_likelihood_group(record: Record, posterior: Posterior, trial: Trial) -> xr.Dataset:
    """`outcome`, and `competing` for a competing event: chains by draws by what LOO leaves out."""
    if data_hash(trial) != record.data_hash:
        raise EffectLensError(
            "This is not the data that was fitted: its SHA-256, once coded, differs from the fit's. "
            "If the fit merged or left out rare values, give its study file as `study` too."
        )
    points = as_patients(points_of(trial))
    parts = {"outcome": (posterior, points)}
    if posterior.rival and (response := posterior.model.family.rival_response(points.response)):
        parts["competing"] = posterior.rival, replace(points, response=response)
    chains, draws, _ = posterior.draws["beta"].shape
    axes = {"chain": chains, "draw": draws, "point": len(points.rows)}
    return xr.Dataset(
        {
            name: (
                tuple(axes),
                np.concatenate(list(log_densities(*part))).T.reshape(chains, draws, -1),
            )
            for name, part in parts.items()
        },
        {axis: np.arange(size) for axis, size in axes.items()},
    )
