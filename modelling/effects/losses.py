"""What to say, beside an answer, of the patients whose outcome is not known."""

from ..model.stored_fit import StoredFit
from ..study.limits import SMALLEST_COUNT
from .contrasts import Pair


def losses(fit: StoredFit, pair: Pair | None = None) -> list[str]:
    """The number lost in these two arms, or in all; nothing if none was."""
    lost = fit.record.excluded
    if pair and lost:
        lost = {}
        for arm in pair:
            names = [fit.record.arms[n] for n in fit.posterior().model.mix(arm)]
            counts = {name: fit.record.excluded.get(name, 0) for name in names}
            # A margin that takes in a hidden count is shown arm by arm.
            is_hidden = None in counts.values()
            lost |= (
                counts if is_hidden else {fit.record.arms[arm]: sum(filter(None, counts.values()))}
            )
    if all(count == 0 for count in lost.values()):
        return []

    def count(arm: str) -> str:
        number = lost.get(arm, 0)
        return f"under {SMALLEST_COUNT}" if number is None else f"{number:,}" if number else "none"

    by_arm = ", ".join(f"{count(arm)} on {fit.study.arm_label(arm)}" for arm in lost)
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
