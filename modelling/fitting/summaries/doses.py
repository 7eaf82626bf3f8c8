"""What the Dose-response page needs of the sample: exposure, and effects averaged over it."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ...disclosure import coarse_quantiles, dose_range, rounded
from ...effects.dose.curves import CurveDraws
from ...families.endpoint import Endpoint
from ...families.registry import family_of
from ...model.bases import Curve, Drug
from ...model.posterior import Posterior, Stored, for_storage
from ...model.summaries import CovariateSummary, DoseSummary, Exposure, StudiedDose, Subgroup
from ...study.trial import Trial
from .binning import rate_bins
from .dose_averages import averaged_differences
from .predictive_checks import predictive_checks
from .studied_doses import studied_doses
from .trial_arms import trial_arms

_MESH_WITHIN = 24
_MESH_BEYOND = 8
_FURTHEST = 25
"""The mesh ends at this multiple of the study's largest dose."""
_DOSE_BINS = 8


def summarise_doses(
    posterior: Posterior, trial: Trial, covariates: Mapping[str, CovariateSummary], seed: int
) -> tuple[DoseSummary, Stored]:
    shares = np.bincount(trial.rows.group, trial.patients) / trial.patients.sum()
    assert trial.study.dose
    common = trial.study.dose.pool_across_trials
    draws = CurveDraws(posterior, covariates, tuple(shares.tolist()), common)
    end = _FURTHEST * max(curve.largest for curve in draws.curves.values())
    subgroups, studied = _subgroups(trial), studied_doses(draws, trial)
    exposures = {
        name: _exposure(curve, trial, subgroups, studied[name], end)
        for name, curve in draws.curves.items()
    }
    endpoint = Endpoint.of(posterior.model.family, trial.study.outcome)
    none = trial.take(~trial.rows.doses.any(axis=1))
    untreated = rate_bins(np.zeros(len(none.rows)), endpoint, none.response, 1)
    summary = DoseSummary(
        exposures=exposures,
        has_untreated=len(none.rows) > 0,
        untreated=untreated[0] if untreated else None,
        trial_shares=draws.trial_shares,
        subgroups=subgroups,
        checks=predictive_checks(posterior, trial, seed),
        arms=trial_arms(draws, trial),
        ats=endpoint.family.stored_ats,
    )
    return summary, for_storage(averaged_differences(draws, trial, summary))


def _exposure(
    curve: Drug,
    trial: Trial,
    subgroups: tuple[Subgroup, ...],
    studied: tuple[StudiedDose, ...],
    end: float,
) -> Exposure:
    takers = trial.take(curve.dose(trial.rows) > 0)
    doses, groups = curve.dose(takers.rows), takers.rows.group
    members = [
        takers.rows.covariates[each.moderator] == each.level
        if each.moderator
        else np.ones(len(doses), bool)
        for each in subgroups
    ]
    percentiles = coarse_quantiles(doses, takers.patients, *np.arange(1, 20) / 20)
    smallest, largest = zip(
        *(dose_range(doses[x], takers.patients[x]) for x in members), strict=True
    )
    by_trial = {
        trial.groups[n]: dose_range(doses[groups == n], takers.patients[groups == n])
        for n in np.unique(groups)
    }
    commonest = max(studied, key=lambda each: each.patients)
    # A smooth bends evenly in the root of the dose; a spline bends most at both ends.
    steps = np.linspace(0, 1, _MESH_WITHIN + 1)
    is_spline = isinstance(curve, Curve)
    within = curve.largest * (
        np.sin(np.pi / 2 * steps) ** 2 if is_spline else steps ** (1 / curve.power)
    )
    beyond = curve.largest * (end / curve.largest) ** np.linspace(0, 1, _MESH_BEYOND + 1)[1:] ** 2.4
    return Exposure(
        bins=rate_bins(
            doses, Endpoint.of(family_of(trial), trial.study.outcome), takers.response, _DOSE_BINS
        ),
        percentiles=tuple(percentiles),
        largest_by_trial={name: top for name, (_, top) in by_trial.items() if top},
        largest_by_subgroup=largest,
        smallest_by_subgroup=smallest,
        most_studied=rounded(percentiles[9], 2) if commonest.is_band else commonest.dose,
        studied=studied,
        mesh=(*within.tolist(), *beyond[:-1].tolist(), end),
    )


def _subgroups(trial: Trial) -> tuple[Subgroup, ...]:
    """Named by level, with the column added where a name would stand for two things."""
    assert trial.study.dose
    found = [
        (name, int(level), trial.study.covariates[name].levels[int(level)])
        for name in trial.study.dose.moderators
        for level in np.unique(trial.rows.covariates[name])
    ]
    uses = Counter(["all", *(label for *_, label in found)])
    return Subgroup(label="all"), *(
        Subgroup(
            label=label if uses[label] == 1 else f"{name}={label}", moderator=name, level=level
        )
        for name, level, label in found
    )
