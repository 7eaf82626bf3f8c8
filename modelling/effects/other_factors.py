"""In a factorial trial, answering for patients whose other treatments are known."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Codes
from ..errors import EffectLensError, unknown
from ..model.stored_fit import StoredFit
from ..study.factorial import arm_name, margins
from ..study.names import level_key
from .contrasts import Pair

if TYPE_CHECKING:
    from ..study.reading.table import Table


def other_factors(fit: StoredFit, pair: Pair) -> list[str]:
    """The factors that a comparison averages over; none unless it is of two margins."""
    asked = [x.factor for x in margins(fit.study.treatment) if x.name == fit.record.arms[pair[0]]]
    return (
        [name for name in fit.study.treatment.columns if name not in asked]
        if asked and fit.study.treatment
        else []
    )


def given_others(fit: StoredFit, pair: Pair, given: Mapping[str, object]) -> Pair:
    """The two whole combinations, given a level, label or merged code of every other factor."""
    treatment, levels = fit.study.treatment, {}
    assert treatment
    for name, value in given.items():
        factor = treatment.factors[name]
        known = (
            {label: x for x, label in factor.labels.items()}
            | factor.merge
            | {x: x for x in factor.levels}
        )
        if (level := {level_key(key): x for key, x in known.items()}.get(level_key(value))) is None:
            raise EffectLensError(f"{name}: {unknown('level', str(value), factor.levels)}")
        levels[name] = level
    own = {margin.name: margin.level for margin in margins(treatment)}
    treated, control = (
        fit.record.arms.index(
            arm_name([levels.get(name, own[fit.record.arms[arm]]) for name in treatment.columns])
        )
        for arm in pair
    )
    return treated, control


def pairs_by_patient(fit: StoredFit, table: Table, pair: Pair) -> tuple[Codes, list[str]]:
    """Each row's two arms, and a note. A row that leaves another factor empty is averaged over it."""
    pairs, others = np.tile(pair, (len(table.frame), 1)), other_factors(fit, pair)
    columns = [found[0] for name in others if (found := table.find(name))]
    if not others or len(columns) < len(others):
        return pairs, [
            f"Averaged over {' and '.join(others)}, as allocated in the trial."
        ] if others else []
    cells = table.frame[columns].astype("str").fillna("").map(str.strip)
    for values, rows in cells.groupby(columns).indices.items():
        given = dict(zip(others, np.atleast_1d(np.array(values, object)), strict=True))
        try:
            pairs[rows] = given_others(fit, pair, given) if all(given.values()) else pair
        except EffectLensError as error:
            raise EffectLensError(
                f"{table.source}, {table.place} {table.lines[rows[0]]}: {error}"
            ) from None
    return pairs, [f"Each patient keeps their own {' and '.join(others)}, where the list gives it."]
