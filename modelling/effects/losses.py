"""What to say, beside an answer, of the patients whose outcome is not known."""

from ..model.stored_fit import StoredFit
from ..study.limits import SMALLEST_COUNT
from .contrasts import Pair


def losses(fit: StoredFit, pair: Pair | None = None) -> list[str]:
    """The number lost in these two arms, or in all; nothing if none was."""
    lost = fit.record.excluded
    if pair and lost:
        mixes = {fit.record.arms[n]: fit.posterior().model.mix(n) for n in pair}
        counts = {
            name: [lost.get(fit.record.arms[n], 0) for n in mix] for name, mix in mixes.items()
        }
        # A margin that takes in a hidden count is shown arm by arm.
        hidden = (
            fit.record.arms[n] for name, mix in mixes.items() for n in mix if None in counts[name]
        )
        lost = {name: sum(filter(None, x)) for name, x in counts.items() if None not in x} | {
            x: lost.get(x, 0) for x in hidden
        }
    shown = list(lost)
    if all(count == 0 for count in lost.values()):
        return []

    def count(arm: str) -> str:
        number = lost.get(arm, 0)
        return f"under {SMALLEST_COUNT}" if number is None else f"{number:,}" if number else "none"

    by_arm = ", ".join(f"{count(arm)} on {fit.study.arm_label(arm)}" for arm in shown)
    return [f"Patients left out because their outcome is not known: {by_arm}."]


def loss_warnings(fit: StoredFit, pair: Pair) -> list[str]:
    """The best and worst case for the treated arm, where the lost outcomes could change the answer."""
    for case in fit.summaries.extreme_cases:
        if set(case.pair) == set(pair):
            ends = (
                (case.lowest, case.highest)
                if case.pair == pair
                else (1 / case.highest, 1 / case.lowest)
            )
            best, worst = ends if fit.study.outcome.harmful else reversed(ends)
            treated = fit.study.arm_label(fit.record.arms[pair[0]])
            return [
                "The lost outcomes could change this answer. The trial's crude odds ratio would be "
                f"{_ratio(best)} in the best case for {treated}, and {_ratio(worst)} in the worst."
            ]
    return []


def _ratio(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"
