"""The whole analysis of a dose-response study: fitting its curves, then summarising."""

from dataclasses import replace

from ..families.endpoint import Endpoint
from ..model.bases import Curves
from ..model.dose_model import SMOOTH, dose_model, knots_name
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..model.summaries import ComparedModel
from ..model.terms import Model
from ..progress import as_one_bar
from ..study.spec import MAX_KNOTS
from ..study.trial import Trial
from .comparing.cross_validation import (
    Validated,
    compared,
    points_of,
    refit_unreliable,
    score_models,
)
from .comparing.prior_check import prior_conflicts
from .competing import competing_posterior
from .provenance import record_of
from .sampling.runner import Run, Runner
from .sampling.size import check_curves
from .summaries.doses import summarise_doses
from .summaries.family_checks import family_checks
from .summaries.sample import describe_sample


def _scored(runner: Runner, name: str, job: Run, points: Trial) -> Validated:
    first = score_models(runner, runner.fit(f"Sampling, {name}", {name: job}), points)[name]
    return refit_unreliable(runner, f"Refitting, {name}", first, points)


def search_knots(
    runner: Runner, trial: Trial
) -> tuple[dict[str, Validated], tuple[ComparedModel, ...]]:
    """Linear, one knot, two and on, until LOO worsens or the doses support no more."""
    points = points_of(trial)
    scored: dict[str, Validated] = {}
    ladder_steps: list[ComparedModel] = []
    for knots in range(MAX_KNOTS + 1):
        name, model = knots_name(knots), dose_model(trial, knots)
        last = ladder_steps[-1].name if ladder_steps else None
        if last and model.size == scored[last].posterior.model.size:
            break
        scored[name] = _scored(runner, name, Run(model, trial), points)
        ladder_steps.append(compared(name, last, scored, points))
        if ladder_steps[-1].loo.gain < 0:
            break
    return scored, tuple(ladder_steps)


def compare_curves(runner: Runner, trial: Trial) -> tuple[ComparedModel, ...]:
    """The knot search and, for a study that uses the smooth, that too, against the straight line."""
    assert trial.study.dose
    scored, ladder_steps = search_knots(runner, trial)
    if not trial.study.dose.is_smooth:
        return ladder_steps
    points = points_of(trial)
    scored[SMOOTH] = _scored(runner, SMOOTH, Run(dose_model(trial), trial), points)
    return (*ladder_steps, compared(SMOOTH, knots_name(0), scored, points))


def choose_knots(
    runner: Runner, trial: Trial
) -> tuple[int | None, Posterior, tuple[ComparedModel, ...]]:
    """The study's own knots (None for the smooth) or the search's, the fit, and what was compared."""
    assert trial.study.dose
    asked = trial.study.dose.knots
    if asked != "auto":
        knots = None if asked == "smooth" else asked
        return knots, runner.fit("Sampling", {0: Run(dose_model(trial, knots), trial)})[0], ()
    scored, ladder_steps = search_knots(runner, trial)
    best = max(range(len(ladder_steps)), key=lambda n: ladder_steps[n].loo.elpd)
    return best, scored[knots_name(best)].posterior, ladder_steps


def analyse_doses(runner: Runner, trial: Trial) -> StoredFit:
    check_curves(trial)
    assert trial.study.dose
    searched = range(3 if trial.study.dose.knots == "auto" else 0)
    plan = {
        f"{step}, {knots_name(n)}": 1.0 for n in searched for step in ("Sampling", "Refitting")
    } or {"Sampling": 1.0}
    plan |= {
        "Sampling competing events": float(bool(trial.study.outcome.competing)),
        "Summarising": 0.3,
    }
    runner = replace(runner, progress=as_one_bar(runner.progress, plan))
    knots, posterior, ladder_steps = choose_knots(runner, trial)
    # Where the search kept the straight line, say if the doses allowed little else.
    wanted = max(knots or 0, bool(ladder_steps))
    notes = _support_notes(dose_model(trial, wanted), wanted) if wanted else ()
    runner.progress("Summarising", 0.0)
    posterior = replace(posterior, rival=competing_posterior(runner, posterior.model, trial))
    sample = describe_sample(trial, Endpoint.of(posterior.model.family, trial.study.outcome))
    dose, averaged = summarise_doses(posterior, trial, sample.covariates, runner.seed)
    runner.progress("Summarising", 1.0)
    name, noted = knots_name(knots), replace(trial, notes=trial.notes + notes)
    summaries = sample.model_copy(
        update={
            "ladder": ladder_steps,
            "dose": dose,
            "family_checks": family_checks(posterior, trial, runner.seed),
        }
    )
    conflicts = tuple(prior_conflicts(name, posterior, trial, summaries))
    summaries = summaries.model_copy(update={"prior_conflicts": conflicts})
    return StoredFit(
        record_of(noted, name, runner.seed), summaries, {name: posterior}, (), averaged
    )


def _support_notes(model: Model, knots: int) -> tuple[str, ...]:
    """Name the drugs whose distinct doses are too few for a cubic spline with these knots."""
    curves = model.terms[0].basis
    assert isinstance(curves, Curves)
    return tuple(
        f"{curve.name} has too few distinct doses for a cubic spline with {knots_name(knots)}: "
        f"its curve has at most {curve.width} basis function{'s' if curve.width > 1 else ''}."
        for curve in curves.curves
        if len(curve.knots) < knots
    )
