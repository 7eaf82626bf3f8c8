"""The answer in plain words: natural frequencies, an icon array and the number needed to treat."""

from collections.abc import Iterator

from ..arrays import Floats
from ..disclosure import SMALLEST_COUNT
from ..effects.contrasts import Measures
from ..effects.estimates import estimate, quantiles
from ..effects.resemblance import outside_trial, rare_combination
from ..model.ladder import CONSTANT, INTERACTION, effect_varies
from ..model.stored_fit import StoredFit
from ..model.summaries import Estimate
from ..study.spec import Outcome
from ..study.trial import Rows
from . import words
from .comparison import Comparison, model_phrases
from .controls import Settings
from .panels import Icons, Panel, Panels, Stat

_CROWD = 1000


def frequencies(control: Floats, treated: Floats) -> tuple[int, int]:
    """Events per thousand from draws of two risks: the control's median, and that less the ARR's.

    So the counts, their difference and the number needed to treat all agree.
    """
    count, fewer = (
        round(_CROWD * float(quantiles(x, 0.5)[0])) for x in (control, control - treated)
    )
    return count, min(max(count - fewer, 0), _CROWD)


def change(fewer: float) -> str:
    """An ARR as so many fewer or more per thousand."""
    count = round(_CROWD * fewer)
    return f"{abs(count)} {'fewer' if count > 0 else 'more'}" if count else "no change"


def likely_range(arr: Estimate) -> str:
    """Its interval per thousand, from the end nearer to no effect."""
    start, end = map(change, sorted((arr.lower, arr.upper), reverse=arr.median < 0))
    if start == end:
        return start
    return f"{start.removesuffix(end[end.index(' ') :])} to {end}"


def change_with_interval(arr: Estimate, interval: float) -> str:
    centre = change(arr.median).replace("no change", "about the same")
    return f"{centre} ({words.interval_name(interval)}: {likely_range(arr)})"


def headline(
    outcome: Outcome,
    control: str,
    treated: str,
    control_risks: Floats,
    treated_risks: Floats,
    interval: float,
) -> list[Stat]:
    """Two arms' counts per thousand and their difference, as large figures."""
    arr, counts = (
        estimate(control_risks - treated_risks, interval),
        frequencies(control_risks, treated_risks),
    )
    tone = "helped" if (arr.median > 0) == outcome.harmful else "harmed"
    return [
        Stat(f"With {control}", str(counts[0]), f"out of {_CROWD:,}", "control"),
        Stat(f"With {treated}", str(counts[1]), f"out of {_CROWD:,}", "treated"),
        Stat(
            "Difference",
            change(arr.median).replace("no change", "About none"),
            f"with {treated} (probably {likely_range(arr)})",
            "unsure" if arr.lower <= 0 <= arr.upper else tone,
        ),
    ]


def number_needed(gain: Estimate) -> tuple[str, str]:
    """Its name and value, from the gain in good outcomes."""

    def count(value: float) -> str:
        return f"{max(round(1 / abs(value)), 1):,}" if abs(value) > 1e-6 else "over a million"

    if gain.lower < 0 < gain.upper:
        span = f"from {count(gain.upper)} to help one, through no effect, to {count(gain.lower)} to harm one"
    else:
        ends = sorted((gain.lower, gain.upper), key=abs, reverse=True)
        span = f"probably {' to '.join(map(count, ends))}"
    return (
        f"Number needed to {'treat' if gain.median >= 0 else 'harm'}",
        f"{count(gain.median)} ({span})",
    )


def certainty(comparison: Comparison, draws: Measures) -> float:
    return float((comparison.gain_sign * draws["ARR"] > 0).mean())


def icons(
    outcome: Outcome,
    treated: str,
    control_count: int,
    treated_count: int,
    control: str = "the control",
) -> Icons:
    """Two counts laid over each other. No trial shows which patients differ, so none is claimed."""
    (low, low_arm), (high, high_arm) = sorted(((control_count, control), (treated_count, treated)))
    tone = "helped" if (control_count > treated_count) == outcome.harmful else "harmed"
    have, spared = ("bad", "good") if outcome.harmful else ("wanted", "good")
    gap = f"fewer than with {control}" if low_arm == treated else f"more with {high_arm}"
    runs = [
        (low, have, f"with {low_arm}"),
        (high - low, tone, gap),
        (_CROWD - high, spared, "others"),
    ]
    return Icons([run for run in runs if run[0]])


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
        f"The two models disagree: {model_phrases(comparison.fit)[other]} favours {arm}, "
        f"and the data supports {verdict}."
    )


def cautions(fit: StoredFit, patient: Rows) -> Iterator[str]:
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


def context(fit: StoredFit, _: Settings) -> Panels:
    study, known = fit.study, fit.study.context
    facts = {
        "Not in these numbers": " ".join(known.not_modelled)
        or "The study file names no other harms or benefits, but there may be some.",
        "Who took part": known.enrolled,
        "When": known.period,
        "Follow-up": known.follow_up,
        "Patients analysed": f"{fit.summaries.patients:,}",
    }
    kind = "simulated trial" if study.simulated else "trial"
    title = f"About the {kind}{'s' if len(fit.record.groups) > 1 else ''}"
    stated = [(name, fact) for name, fact in facts.items() if fact]
    return {"context": Panel(title, facts=stated, notes=fit.record.notes if study.dose else ())}
