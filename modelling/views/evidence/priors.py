"""What the priors imply, and how much the result depends on them."""

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import find_pair
from ...effects.estimates import estimate
from ...effects.prior import prior_measures
from ...effects.prior_conflicts import prior_warnings
from ...figures.distributions import Series, densities
from ...figures.intervals import Estimates, forest
from ...figures.theme import series_colour
from ...model.stored_fit import StoredFit
from ...study.spec import Prior, Study
from .. import words
from ..comparison import SCALES, Comparison, model_phrases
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
            "Intercept's centre", intercept.centre, -reach, reach, 0.1, "log-odds", slider=(-6, 6)
        ),
        "intercept_scale": scale("Intercept's scale", intercept.scale, 5),
        "effect_scale": scale("Effect's scale", effect.scale, 3),
    }


def prior_panels(study: Study, settings: Settings) -> Panels:
    """Prior predictive risks and their difference, at the centre and scales in `settings`."""
    changes = {"centre": settings["intercept_centre"], "scale": settings["intercept_scale"]}
    intercept = study.priors.intercept.model_copy(update=changes)
    effect = _effect_prior(study).model_copy(update={"scale": settings["effect_scale"]})
    dose = "the largest dose" if study.dose and study.dose.is_smooth else "a typical dose"
    names, pair, treatment = (dose, "no drug"), (1, 0), study.treatment
    if not study.dose:
        names = "treatment", "control"
    if not study.dose and treatment and treatment.compare:
        names = study.arm_label(treatment.compare[0]), study.arm_label(treatment.compare[1])
        treated, control = (int(arm != treatment.reference) for arm in treatment.compare)
        pair = treated, control
    draws = prior_measures(
        intercept, effect, not study.dose and study.priors.coding == "symmetric", pair
    )
    risks = [
        (name, draws[key])
        for name, key in zip(names, ("risk_treated", "risk_control"), strict=True)
    ]
    series = [
        Series(100 * values, series_colour(n), name) for n, (name, values) in enumerate(risks)
    ]

    def told(values: Floats, show: words.Format) -> str:
        return words.with_interval(estimate(values, PATIENT_INTERVAL), show)

    flat = ["The fit's intercept has a flat prior; a wide normal stands in for it here."]
    return {
        "prior_risks": Panel(
            "Risks that the priors expect",
            text=[f"With {name}: {told(values, words.percent)}." for name, values in risks],
            figure=densities(series, "Risk (%)", interval=PATIENT_INTERVAL),
            notes=flat * (intercept.family == "flat"),
        ),
        "prior_difference": Panel(
            "Differences that the priors expect",
            text=[f"Median and {words.USUAL_INTERVAL}: {told(draws['ARR'], words.points)} points."],
            figure=densities(
                [Series(100 * draws["ARR"])],
                f"{words.opening(names[1])} minus {names[0]} (points)",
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
            text=[]
            if conflicts
            else ["No prior is holding a risk or an odds ratio away from the data."],
            notes=[
                "Each prior is widened in turn. It is named if the data clearly prefer the wider one "
                "and an answer then moves by more than its posterior standard deviation."
            ],
        )
    }


def sensitivity(fit: StoredFit, _: Settings) -> Panels:
    if not fit.summaries.sensitivity or not fit.summaries.populations:
        return {}
    comparison, scale = Comparison(fit, find_pair(fit)), SCALES["ARR"]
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
            words.with_interval(average.measures["ARR"], words.points),
            words.with_interval(average.measures["OR"], words.ratio),
            words.chance(comparison.does_better(average)),
        )
        for spread, name, average in found
    ]
    sets = [Estimates.listed([average.measures["ARR"] for *_, average in found], 100)]
    return {
        "sensitivity": Panel(
            f"Under other priors: {comparison.treated} against {comparison.control}, on average",
            text=[
                f"We refitted {model_phrases(fit)[fit.record.default_model]} with a narrower and a "
                f"wider prior on the treatment effect. Ranges are {words.USUAL_INTERVAL}s."
            ],
            figure=forest([row[0] for row in rows], sets, scale.axis, comparison.sides("ARR"), 0),
            table=[
                (
                    "Prior",
                    "Scale",
                    f"ARR (points, {words.USUAL_INTERVAL})",
                    "Odds ratio",
                    f"Pr({comparison.treated} does better)",
                ),
                *rows,
            ],
        )
    }
