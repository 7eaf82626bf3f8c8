"""The answer in plain words: natural frequencies, an icon array and the number needed to treat."""

from collections.abc import Iterator

from ..effects.contrasts import Measures
from ..effects.estimates import estimate
from ..effects.resemblance import outside_trial, rare_combination
from ..model.disclosure import SMALLEST_COUNT
from ..model.fitted import Fitted
from ..model.ladder import CONSTANT, INTERACTION, effect_varies
from ..model.summaries import Estimate
from ..study.trial import Rows
from . import words
from .comparison import Comparison, model_phrases
from .controls import Settings
from .panels import Icons, Panel, Panels

_CROWD = 1000


def frequencies(draws: Measures) -> tuple[int, int]:
    """Expected events per thousand, on control and treated; their difference is the mean ARR."""
    control = round(_CROWD * float(draws["risk_control"].mean()))
    return control, min(max(control - round(_CROWD * float(draws["ARR"].mean())), 0), _CROWD)


def change(fewer: float) -> str:
    """An ARR as so many fewer or more per thousand."""
    count = round(_CROWD * fewer)
    return f"{abs(count)} {'fewer' if count > 0 else 'more'}" if count else "no change"


def change_with_interval(arr: Estimate, interval: float) -> str:
    nearer, further = sorted((arr.lower, arr.upper), reverse=arr.mean < 0)
    centre = change(arr.mean).replace("no change", "about the same")
    start, end = change(nearer), change(further)
    start = start.removesuffix(end[end.index(" ") :]) if start != "no change" else start
    return f"{centre} ({words.interval_name(interval)}: {start} to {end})"


def sentence(comparison: Comparison, draws: Measures, interval: float) -> str:
    control, treated = frequencies(draws)
    study = comparison.fit.study
    who = f"{_CROWD:,} {'simulated ' * study.simulated}patients like this one"
    return (
        f"Of {who}, expect {words.outcome_phrase(study.outcome)} in {control} with "
        f"{comparison.control} and {treated} with {comparison.treated}: "
        f"{change_with_interval(estimate(draws['ARR'], interval), interval)}."
    )


def number_needed(gain: Estimate, interval: float) -> str:
    """From the gain in good outcomes. An interval that spans no effect passes through infinity."""

    def count(value: float) -> str:
        return f"{max(round(1 / abs(value)), 1):,}" if abs(value) > 1e-6 else "over a million"

    kind, named = "treat" if gain.median >= 0 else "harm", words.interval_name(interval)
    if gain.lower < 0 < gain.upper:
        span = (
            f"from {count(gain.upper)} to help one, through infinity (no effect), "
            f"to {count(gain.lower)} to harm one"
        )
    else:
        span = " to ".join(map(count, sorted((gain.lower, gain.upper), key=abs, reverse=True)))
    return f"Number needed to {kind}: {count(gain.median)} ({named}: {span})."


def certainty(comparison: Comparison, draws: Measures) -> float:
    return float((comparison.gain_sign * draws["ARR"] > 0).mean())


def icons(comparison: Comparison, draws: Measures) -> Panel:
    control, treated = frequencies(draws)
    outcome = comparison.fit.study.outcome
    better = (control > treated) == outcome.harmful
    only = comparison.control if control > treated else comparison.treated
    either, neither = ("bad", "good") if outcome.harmful else ("good", "bad")
    runs = [
        (min(control, treated), either, "have it with either treatment"),
        (abs(control - treated), "helped" if better else "harmed", f"more have it with {only}"),
        (_CROWD - max(control, treated), neither, "do not have it"),
    ]
    return Panel(f"{outcome.name}, in {_CROWD:,} patients like this one", icons=Icons(runs))


def disagreement(comparison: Comparison, by_model: dict[str, Measures], shown: str) -> str:
    """What to add to the headline where the two models differ on which arm does better."""
    other = CONSTANT if shown == INTERACTION else INTERACTION
    if other not in by_model:
        return ""
    gains = {name: certainty(comparison, draws) > 0.5 for name, draws in by_model.items()}
    if gains[shown] == gains[other]:
        return ""
    arm = comparison.treated if gains[other] else comparison.control
    supported = effect_varies(
        comparison.fit.summaries.ladder, comparison.fit.summaries.modifications
    )
    verdict = "that one" if supported == (other == INTERACTION) else "the one shown here"
    return (
        f" The two models disagree: {model_phrases(comparison.fit)[other]} favours {arm}, "
        f"and the data supports {verdict}."
    )


def cautions(fit: Fitted, patient: Rows) -> Iterator[str]:
    for name, outside in outside_trial(fit, patient).items():
        if outside[0]:
            seen, unit = fit.summaries.covariates[name], fit.study.covariates[name].unit or ""
            usual = f"{words.plain(seen.low)} to {words.plain(seen.high)} {unit}".strip()
            yield f"{fit.study.covariate_label(name)} is outside the trial's usual range, {usual}."
    if rare := rare_combination(fit, patient):
        names, count = rare
        labels = words.listed(map(fit.study.covariate_label, names))
        how = "overall" if len(names) == len(fit.study.covariates) > 2 else f"in {labels}"
        yield (
            f"Few trial patients ({count or f'under {SMALLEST_COUNT}'}) resembled this one {how}, "
            "so the answer leans on the model's assumptions."
        )


def context(fit: Fitted, _: Settings) -> Panels:
    study, known = fit.study, fit.study.context
    facts = {"Enrolled": known.enrolled, "When": known.period, "Follow-up": known.follow_up}
    text = [f"{name}: {fact.rstrip('.')}." for name, fact in facts.items() if fact]
    text.append(f"Patients analysed: {fit.summaries.patients:,}.")
    unsaid = "The study file names no other harms or benefits, but there may be some."
    left_out = f"Not in these numbers: {' '.join(known.not_modelled)}"
    title = f"About the {'simulated ' * study.simulated}trial{'s' * (len(fit.record.groups) > 1)}"
    text.insert(0, left_out if known.not_modelled else unsaid)
    return {"context": Panel(title, text=text, notes=fit.record.notes if study.dose else ())}
