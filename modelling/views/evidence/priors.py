"""What the priors imply, and how much the result depends on them."""

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import find_pair
from ...effects.estimates import estimate
from ...effects.prior import prior_measures
from ...effects.prior_conflicts import prior_warnings
from ...families.binary import Binary
from ...families.endpoint import Endpoint
from ...families.measures import Measure
from ...figures.distributions import Series, densities
from ...figures.intervals import Estimates, forest
from ...figures.theme import series_colour
from ...model.stored_fit import StoredFit
from ...study.spec import Prior, Study
from .. import words
from ..comparison import Comparison, model_phrases
from ..controls import Controls, Number, Settings
from ..page import Page
from ..panels import Panel, Panels


def _effect_prior(study: Study) -> Prior:
    return study.priors.dose if study.dose else study.priors.treatment


def prior_controls(study: Study) -> Controls:
    intercept, effect = study.priors.intercept, _effect_prior(study)

    def scale(label: str, value: float, top: float) -> Number:
        return Number(
            label, value, min(0.01, value), max(100, value), 0.05, slider=(0.05, max(top, value))
        )

    reach = max(20, abs(intercept.centre))
    return {
        "intercept_centre": Number(
            "Intercept's centre", intercept.centre, -reach, reach, 0.1, slider=(-6, 6)
        ),
        "intercept_scale": scale("Intercept's scale", intercept.scale, 5),
        "effect_scale": scale("Effect's scale", effect.scale, 3),
    }


def prior_panels(study: Study, settings: Settings, endpoint: Endpoint | None = None) -> Panels:
    """Prior predictive risks and their difference, at the centre and scales in `settings`.

    Other families' priors are about the data's own scale, so they need the `endpoint` of a fit.
    """
    if endpoint is None and study.outcome.kind not in (None, "binary"):
        later = "This outcome's priors are scaled to its data. The Evidence page draws them after the fit."
        return {
            "prior_risks": Panel("What the priors expect in each arm", text=[later]),
            "prior_difference": Panel("Differences that the priors expect", text=[later]),
        }
    endpoint = endpoint or Endpoint.of(Binary(), study.outcome)
    control_level, treated_level, difference = endpoint.measures.listed[:3]
    changes = {"centre": settings["intercept_centre"], "scale": settings["intercept_scale"]}
    intercept = study.priors.intercept.model_copy(update=changes)
    effect = _effect_prior(study).model_copy(update={"scale": settings["effect_scale"]})
    dose = "the largest dose" if study.dose and study.dose.is_smooth else "a typical dose"
    names, pair, treatment = (dose, "no drug"), (1, 0), study.treatment
    if not study.dose:
        names = "treatment", "control"
    if not study.dose and treatment and treatment.compare and not treatment.columns:
        names = study.arm_label(treatment.compare[0]), study.arm_label(treatment.compare[1])
        treated, control = (int(arm != treatment.reference) for arm in treatment.compare)
        pair = treated, control
    draws = prior_measures(
        endpoint, intercept, effect, not study.dose and study.priors.coding == "symmetric", pair
    )
    risks = [
        (name, draws[key])
        for name, key in zip(names, (treated_level.key, control_level.key), strict=True)
    ]
    series = [
        Series(control_level.factor * values, series_colour(n), name)
        for n, (name, values) in enumerate(risks)
    ]

    def told(values: Floats, measure: Measure) -> str:
        return words.told(measure, estimate(values, PATIENT_INTERVAL))

    higher, lower = names if endpoint.measures.difference_of(1.0, 0.0) > 0 else names[::-1]

    flat = ["The fit's intercept has a flat prior; a wide normal stands in for it here."]
    return {
        "prior_risks": Panel(
            f"{words.opening(endpoint.family.words.level)}s that the priors expect",
            text=[f"With {name}: {told(values, control_level)}." for name, values in risks],
            figure=densities(series, words.titled(control_level), interval=PATIENT_INTERVAL),
            notes=flat * (intercept.family == "flat"),
        ),
        "prior_difference": Panel(
            "Differences that the priors expect",
            text=[f"Median and {words.USUAL_INTERVAL}: {told(draws[difference.key], difference)}."],
            figure=densities(
                [Series(difference.factor * draws[difference.key])],
                words.titled(difference, f"{words.opening(higher)} minus {lower}"),
                interval=PATIENT_INTERVAL,
                no_effect=0,
            ),
        ),
    }


PRIORS = Page("priors", "Priors", prior_controls, (prior_panels,))


def prior_check(fit: StoredFit, _: Settings) -> Panels:
    conflicts, title = fit.summaries.prior_conflicts, "Do the priors agree with the data?"
    if conflicts is None:
        return {"prior_check": Panel(title, text=["This fit is from before priors were checked."])}
    return {
        "prior_check": Panel(
            title,
            warnings=prior_warnings(fit),
            text=[] if conflicts else ["No prior is holding an answer away from the data."],
            notes=[
                "Each prior is widened in turn. It is named if the data clearly prefer the wider one "
                "and an answer then moves by more than its posterior standard deviation."
            ],
        )
    }


def sensitivity(fit: StoredFit, _: Settings) -> Panels:
    if not fit.summaries.sensitivity or not fit.summaries.populations:
        return {}
    comparison = Comparison(fit, find_pair(fit))
    difference = comparison.measures.difference
    shown = list(
        {x.key: x for x in (difference, comparison.measures[fit.family.words.effect_key])}.values()
    )
    own = fit.summaries.populations[fit.record.default_model].average
    found = [
        (each.prior_scale, words.opening(each.name), each.average)
        for each in fit.summaries.sensitivity
    ]
    found = sorted([*found, (fit.study.priors.treatment.scale, "Default", own)], key=lambda x: x[0])
    rows = [
        (
            name,
            words.plain(spread),
            *(words.with_interval(average.measures[x.key], words.shown(x)) for x in shown),
            words.chance(comparison.does_better(average)),
        )
        for spread, name, average in found
    ]
    sets = [
        Estimates.listed(
            [average.measures[difference.key] for *_, average in found], difference.factor
        )
    ]
    return {
        "sensitivity": Panel(
            f"Under other priors: {comparison.treated} against {comparison.control}, on average",
            text=[
                f"We tried {model_phrases(fit)[fit.record.default_model]} with a narrower and a "
                f"wider prior on the treatment effect. Ranges are {words.USUAL_INTERVAL}s."
            ],
            figure=forest(
                [row[0] for row in rows],
                sets,
                words.titled(difference),
                comparison.sides(difference),
                0,
            ),
            table=[
                (
                    "Prior",
                    "Scale",
                    *map(words.titled, shown),
                    f"Pr({comparison.treated} does better)",
                ),
                *rows,
            ],
        )
    }
