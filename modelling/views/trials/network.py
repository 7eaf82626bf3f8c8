"""More than two arms: their network, their ranks, every pair, and direct beside indirect evidence."""

import numpy as np

from ...effects.contrasts import arm_sets
from ...effects.network import (
    FALSE_ALARMS,
    arm_effects,
    disagreements,
    head_to_head,
    network_warnings,
    pair_name,
    rank_chances,
)
from ...figures.intervals import Estimates
from ...figures.network import effects_forest, network_graph, rank_grid
from ...figures.theme import series_colour
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from .effect import Effect

_MOST_SPLITS = 12


def has_many_arms(fit: StoredFit) -> bool:
    return len(arm_sets(fit)[-1]) > 2


def is_network(fit: StoredFit) -> bool:
    """Whether separate trials may each have given only some of several arms."""
    is_plain = len(arm_sets(fit)) == 1 and not fit.study.has_centres
    return is_plain and has_many_arms(fit) and bool(fit.summaries.observed_arms)


def _labels(fit: StoredFit) -> list[str]:
    return [fit.study.arm_label(fit.record.arms[arm]) for arm in arm_sets(fit)[-1]]


def graph(fit: StoredFit, _: Settings) -> Panels:
    if not is_network(fit):
        return {}
    names, edges = _labels(fit), head_to_head(fit.summaries.observed_arms)
    is_counted = fit.study.outcome.counts_patients
    trials = np.bincount([each.arm for each in fit.summaries.observed_arms]).tolist()
    sizes = [each.patients or 0 for each in fit.summaries.by_arm] if is_counted else trials
    marked = [each.pair for each in disagreements(fit)]
    pairs = len(names) * (len(names) - 1) // 2
    key = (
        f"A larger circle has more {'patients' if is_counted else 'trials'}, and a thicker line "
        "more trials. Only pairs that are joined by a line have direct evidence."
    )
    return {
        "network": Panel(
            "Who was compared with whom",
            text=[f"Trials compared {len(edges)} of the {pairs} pairs of arms directly."],
            figure=network_graph(names, sizes, edges, marked),
            notes=[
                key + (" On a red line, direct and indirect evidence disagree." if marked else "")
            ],
        ),
        "comparisons": Panel(
            "The trials behind each comparison",
            table=[
                ("Comparison", "Trials"),
                *((pair_name(fit, pair), str(count)) for pair, count in edges.most_common()),
            ],
        ),
    }


def standings(fit: StoredFit, settings: Settings) -> Panels:
    """The league table and the ranks, with the arms in order of their mean rank."""
    if not has_many_arms(fit):
        return {}
    effect, effects, names = Effect.asked(fit, settings), arm_effects(fit), _labels(fit)
    chances = rank_chances(effects, bool(fit.study.outcome.harmful))
    ranks = np.arange(1, len(names) + 1)
    order = np.argsort(chances @ ranks).tolist()
    ordered, where = [names[arm] for arm in order], f"in the average {fit.study.group_word}"
    league = [
        [None if a == b else effect.modelled(effects[a] - effects[b]) for b in order] for a in order
    ]
    against = [row[order.index(0)] for row in league]
    best = int(chances[:, 0].argmax())
    caution = (
        f"Ranks are {where}, on this outcome alone. They say nothing of how large the differences "
        "are, and an arm with little evidence can come first by chance."
    )
    return {
        "ranking": Panel(
            "The arms in order",
            table=[
                ("Arm", f"{effect.title} against {names[0]}", "Chance of being best", "Mean rank"),
                *(
                    (
                        names[arm],
                        effect.told(found),
                        words.chance(chances[arm, 0]),
                        words.fixed(chances[arm] @ ranks),
                    )
                    for arm, found in zip(order, against, strict=True)
                ),
            ],
            notes=[f"With {effect.intervals}. {caution}"],
            draws=lambda: {names[arm]: fit.family.effect(effects[arm]) for arm in order if arm},
        ),
        "ranks": Panel(
            "The chance of each rank",
            text=[
                f"The likeliest to be best is {names[best]}: {words.chance(chances[best, 0])}. "
                "Darker is likelier."
            ],
            figure=rank_grid(ordered, chances[order]),
        ),
        "rank_chances": Panel(
            "The chance of each rank, in numbers",
            table=[
                ("Arm", *(f"Rank {rank}" for rank in ranks)),
                *((names[arm], *map(words.chance, chances[arm])) for arm in order),
            ],
            notes=[caution],
        ),
        "league": Panel(
            "League table",
            f"The {effect.name} of each row's arm against each column's, {where}",
            table=[
                ("Arm", *(f"against {name}" for name in ordered)),
                *((x, *map(effect.told, row)) for x, row in zip(ordered, league, strict=True)),
            ],
            notes=[f"With {effect.intervals}, from all the evidence. The best arms come first."],
        ),
    }


def consistency(fit: StoredFit, settings: Settings) -> Panels:
    if not is_network(fit):
        return {}
    title, effect = "Do direct and indirect evidence agree?", Effect.asked(fit, settings)
    splits = sorted(fit.summaries.splits, key=lambda each: each.p_value)
    left_out = sum(each.eta is None for each in fit.summaries.observed_arms)
    gaps = (
        [f"Arms left out of this check, for want of an observed result: {left_out}."]
        if left_out
        else []
    )
    if not splits:
        text = "This cannot be checked: no comparison has both, each from trials of its own."
        return {"consistency": Panel(title, text=[text], notes=gaps)}
    names, found = [pair_name(fit, each.pair) for each in splits], disagreements(fit)
    direct = [effect.measured(each.direct) for each in splits]
    indirect = [effect.measured(each.indirect) for each in splits]
    sets = [
        Estimates.listed(direct[:_MOST_SPLITS], 1, series_colour(0), "Direct"),
        Estimates.listed(indirect[:_MOST_SPLITS], 1, series_colour(1), "Indirect"),
    ]
    text = f"Comparisons with both: {len(splits)}. " + (
        f"They disagree beyond chance in {len(found)}."
        if found
        else "None disagrees beyond chance, though with few trials only a large gap would show."
    )
    if len(splits) > _MOST_SPLITS:
        text += f" The {_MOST_SPLITS} that agree least are drawn, and the table lists them all."
    notes = [
        f"With {effect.intervals}. Direct evidence is from the trials that gave both arms, and "
        "indirect from all the others. Allowing for the number of comparisons, a gap is beyond "
        f"chance where p is under {words.significant(FALSE_ALARMS / len(splits), 2)}.",
        *gaps,
    ]
    rows = (
        (name, str(each.trials), effect.told(own), effect.told(other), _p_value(each.p_value))
        for name, each, own, other in zip(names, splits, direct, indirect, strict=True)
    )
    drawn = [name.replace(" against ", "\nvs ") for name in names[:_MOST_SPLITS]]
    sides = effect.sides("first arm", "second arm")
    return {
        "consistency": Panel(
            title,
            warnings=network_warnings(fit),
            text=[text],
            figure=effects_forest(drawn, sets, effect.title, sides, effect.none, 42),
            notes=notes,
        ),
        "splits": Panel(
            f"Direct and indirect {effect.name}s",
            table=[("Comparison", "Direct trials", "Direct", "Indirect", "p"), *rows],
            notes=[f"With {effect.intervals}. Those that agree least come first."],
        ),
    }


def _p_value(value: float) -> str:
    return "under 0.0001" if value < 1e-4 else words.significant(value, 2)
