"""KAMILA clusters of a trial's patients, reduced to a rule that holds none of their rows."""

import numpy as np

from ..disclosure import SMALLEST_COUNT, centre_and_scale, held_in
from ..errors import EffectLensError
from ..model.factors import ByCluster, cluster_points
from ..study.trial import Trial

# pykamila's density estimate costs the square of the patients, so it sees a random sample.
_SAMPLE = 1000
_RADII = 200


def find_clusters(trial: Trial, seed: int) -> ByCluster | None:
    count, covariates = trial.study.models.clusters, trial.study.covariates
    if count is None:
        return None
    from pykamila import KAMILA  # Imports scikit-learn, which is slow.

    numeric = {
        name: centre_and_scale(values, trial.patients)
        for name, values in trial.rows.covariates.items()
        if covariates[name].is_numeric
    }
    categories = [name for name in covariates if name not in numeric]
    if not numeric or not categories:
        raise EffectLensError("models.clusters needs a numeric covariate and a category, at least.")
    rng = np.random.default_rng(seed)
    patients = np.repeat(np.arange(len(trial.rows)), trial.patients.astype(int))
    rows = trial.rows.take(rng.permutation(patients)[:_SAMPLE])
    points = np.apply_along_axis(held_in, 0, cluster_points(rows, numeric), np.ones(len(rows)))
    table = np.column_stack([points, *(rows.covariates[name] for name in categories)])
    kamila = KAMILA(count, n_init=4, max_iter=20, random_state=seed % 2**31)
    try:
        kamila.fit(table, np.arange(len(numeric)))
        if np.bincount(kamila.predict(table), minlength=count).min() < SMALLEST_COUNT:
            raise ValueError("a cluster would describe a few patients")
    except (ValueError, np.linalg.LinAlgError) as error:
        raise EffectLensError(
            f"KAMILA could not find {count} clusters in this data. Lower or remove models.clusters."
        ) from error

    shares = {}
    for position, name in enumerate(categories):
        seen = kamila.encoder_.categories_[position].astype(int)
        by_level = np.zeros((len(covariates[name].levels), count))
        by_level[seen] = kamila.theta_[:, position, : len(seen)].T
        shares[name] = np.maximum(by_level.round(2), 0.005).tolist()
    radii = np.linspace(0, np.ceil(2 * np.linalg.norm(points, axis=1).max()), _RADII + 1)[1:, None]
    density = kamila.kde_.evaluate(radii) * kamila.rt_.jacobian(radii)
    return ByCluster(
        numeric=numeric,
        centroids=kamila.centroids_.round(2).tolist(),
        radii=radii[:, 0].tolist(),
        log_density=np.log(np.maximum(density[:, 0], np.finfo(float).eps)).tolist(),
        shares=shares,
    )
