"""How the effect varies: by subgroup, observed beside shrunken, and as standard deviations."""

from collections.abc import Iterator, Sequence

from ...disclosure import SMALLEST_COUNT
from ...effects.trial_result import between_trials
from ...families.measures import Measure
from ...figures.intervals import Estimates, forest
from ...figures.theme import CONTRAST, MUTED
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from ...model.summaries import HIDDEN, Estimate, SubgroupEffect
from .. import words
from ..comparison import Comparison, model_phrases
from ..covariates import axis_title
from ..panels import Panel
from .effect_scale import EffectScale, cell
from .primary import against, comparisons, has_trials, stored_crude

type _Beside = tuple[Sequence[Estimate | None], Sequence[Estimate]]
"""Each subgroup's observed estimate, and each one's shrunken estimate."""


def _forest(
    comparison: Comparison,
    parts: Sequence[SubgroupEffect],
    measure: Measure,
    title: str,
    found: _Beside,
) -> Panel:
    """Each covariate's name has a row to itself, above its subgroups."""
    rows: list[tuple[str, int | None]] = []
    for n, part in enumerate(parts):
        if part.covariate and part.covariate != parts[n - 1].covariate:
            rows.append((axis_title(comparison.fit, part.covariate), None))
        rows.append((part.label, n))
    names = [name for name, _ in rows]
    sets = [
        Estimates.listed(
            [None if n is None else own[n] for _, n in rows], measure.factor, colour, name
        )
        for own, colour, name in zip(
            found, (MUTED, CONTRAST), ("Observed", "Shrunken"), strict=True
        )
    ]
    plot = forest(
        names, sets, title, comparison.sides(measure), measure.null, measure.scale == "ratio", 22
    )
    plot["data"][0]["marker"]["symbol"] = "circle-open"  # To tell them apart in black and white.
    ticks = plot["layout"]["yaxis"]["ticktext"]
    ticks[:] = [x if n else f"<b>{x}</b>" for x, (_, n) in zip(ticks, rows, strict=True)]
    return Panel(
        f"{title} by subgroup",
        text=[f"{words.opening(against(comparison))}, with {words.USUAL_INTERVAL}s."],
        figure=plot,
    )


def _heading(fit: StoredFit, name: str) -> str:
    return axis_title(fit, name) + (
        ", named in advance" if name in fit.study.models.modifiers else ""
    )


def _rows(
    fit: StoredFit, parts: Sequence[SubgroupEffect], scales: list[tuple[Measure, str, _Beside]]
) -> Iterator[tuple[str, ...]]:
    for n, part in enumerate(parts):
        if part.covariate and part.covariate != parts[n - 1].covariate:
            yield (_heading(fit, part.covariate),)
        size = f"{part.observed.patients:,}" if part.observed.patients else HIDDEN
        cells = (cell(x[n], measure, HIDDEN) for measure, _, both in scales for x in both)
        yield part.label, *([size] if fit.study.outcome.counts_patients else []), *cells


def subgroups(fit: StoredFit) -> list[Panel]:
    if not (found := fit.summaries.heterogeneity):
        return []
    comparison, scale = comparisons(fit)[0], EffectScale(fit)
    (everyone, *parts), crude = found.subgroups, stored_crude(comparison)
    assert crude
    parts.insert(0, everyone.model_copy(update={"observed": crude.observed}))
    difference = comparison.measures.difference
    scales: list[tuple[Measure, str, _Beside]] = [
        (
            scale.measure,
            scale.title,
            ([x.observed.effect for x in parts], [x.effect for x in parts]),
        )
    ]
    if difference.key != scale.measure.key:
        both = [x.observed.difference for x in parts], [x.difference for x in parts]
        scales.append((difference, words.titled(difference, difference.name), both))
    short = [scale.title, words.titled(difference)][: len(scales)]
    headings = [f"{name}, {kind}" for name in short for kind in ("observed", "shrunken")]
    rows = list(_rows(fit, parts, scales))
    within = " within trials" if has_trials(fit) else ""
    notes = [
        f"Observed: the crude comparison{within} of that subgroup's patients in the two arms, who are "
        f"counted. Shrunken: the average over all its patients under {model_phrases(fit)[INTERACTION]}, "
        "which adjusts for every covariate and draws a subgroup toward the others unless the evidence is "
        "strong. Numbers are cut near their thirds for display alone; the model does not cut them."
    ]
    if scale.is_ratio:
        notes.append(
            f"A shrunken {fit.family.words.effect} is the geometric mean of its patients' own. Since "
            "it is adjusted, it may differ from the observed one even for all patients."
        )
    if any(HIDDEN in row for row in rows):
        notes.append(f"What would give away a count under {SMALLEST_COUNT} is hidden.")
    table = Panel(
        f"Subgroups: {against(comparison)}",
        comparison.endpoint.heading,
        table=[
            ("Subgroup", *(["Patients"] if fit.study.outcome.counts_patients else []), *headings),
            *rows,
        ],
        notes=notes,
    )
    return [*(_forest(comparison, parts, *each) for each in scales), table]


def spreads(fit: StoredFit) -> list[Panel]:
    """Between patients, and between trials or centres."""
    pairs, scale, rows, notes = comparisons(fit), EffectScale(fit), list[tuple[str, ...]](), []
    if found := fit.summaries.heterogeneity:
        difference = pairs[0].measures.difference
        rows += [
            (f"Between patients: {against(pairs[0])}",),
            (words.opening(scale.linear_name), scale.spread(found.effect_sd)),
        ]
        if difference.key != scale.measure.key:
            rows.append(
                (words.titled(difference, difference.name), cell(found.difference_sd, difference))
            )
        notes.append(
            f"Between patients: the spread that the covariates explain, under "
            f"{model_phrases(fit)[INTERACTION]}. A standard deviation cannot be negative, so an interval "
            "above 0 is no evidence of variation."
            + (
                " An absolute difference varies with prognosis even where the ratio does not."
                if scale.is_ratio
                else ""
            )
        )
    taus = {against(x): tau for x in pairs if (tau := between_trials(fit, x.pair)) is not None}
    if taus:
        shown = {name: scale.tau(tau) for name, tau in taus.items()}
        if len(shown) > 1 and len(set(shown.values())) == 1:
            shown = {"any two arms": next(iter(shown.values()))}
        rows.append((f"Between {fit.study.group_word}s (τ)",))
        rows += [(f"{words.opening(scale.linear_name)} of {x}", tau) for x, tau in shown.items()]
    headings = ("Effect", f"Standard deviation ({words.USUAL_INTERVAL})")
    return (
        [Panel("How much the effect varies", table=[headings, *rows], notes=notes)] if rows else []
    )
