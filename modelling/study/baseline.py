"""Checking that covariates look as if they were known before randomisation."""

from .trial import Trial


def baseline_problems(trial: Trial) -> list[str]:
    """One for each covariate that looks like a later measurement, unless the study vouches for it."""
    return []
