"""Noticing rows that would be added together although they are not one randomised comparison."""

import re

import numpy as np

from ...arrays import Codes, Floats, Mask
from ..coding.cells import (
    cell_codes,
    count_of,
    every_column,
    first_known,
    is_called,
    is_unique,
    joined,
    named_columns,
    used_columns,
)
from ..coding.columns import ABSENT, Column, Reading
from ..coding.groups import says_centre
from ..limits import MAX_GROUPS
from ..names import quoted, spell
from ..problems import setting
from ..spec import Study

_TRIAL = (
    r"(trial|study|studie|[ée]tude|essai|estudio|ensayo|studio|estudo)"
    r" ?(id|identifier|name|no|nr|number|code|label)?|authors?( year)?|studlab"
)
_SOURCE = (
    r"source|[ck]ohorte?|proto[ck]ol+[eo]?|origin|data ?set|ref(erence)?|paper|publication|quelle"
    r"|fuente"
)
_PLACE = (
    r"(study )?(cluster|site|cent(er|re|ro)|zentrum|hospital|h[oô]pital|[ck]lini(c|k|que)|practice"
    r"|praxis|village|dorf|school|schule|[ée]cole|escuela|household|community|ward)"
    r" ?(id|name|no|nr|number|code)?"
)
_CITATION = re.compile(r"[^\W\d_]{2}.*[ (](19|20)\d\d[a-z]?\)?|(NCT|ISRCTN)\d+")
_MOST_ROWS_PER_ARM = 30


def check_totals(reading: Reading, study: Study, arms: Codes, totals: Floats) -> bool:
    """Whether rows with a `total` can be counts: not if the outcome is one patient's yes or no."""
    outcome = study.outcome
    columns = named_columns(reading, [outcome.column, outcome.total])
    if study.id is False or outcome.se or outcome.sd or len(columns) < 2:
        return True
    if not np.mean(totals >= 3) > 0.5:
        return True
    events, total = columns
    if count_of(cell_codes(events)) != 2 or (events.parsed.values > 2).any():
        return True
    cell = joined(arms, *_trials(reading, study))
    strata = joined(cell, *map(cell_codes, named_columns(reading, study.covariates)))
    if len(cell) < _MOST_ROWS_PER_ARM * count_of(cell) and len(cell) < 1.5 * count_of(strata):
        return True
    given = setting("total", outcome.total)
    total.complain(
        f"it does not look like a total, since {events.name!r} has only two values and arms have "
        f"several rows. If each row is one patient, remove `{given}`. If it stands for this many "
        f"alike patients, write `{setting('frequency', total.name)}` in its place. If the rows do "
        "count events, add `id = false` at the top of the study file"
    )
    return False


def repeated_controls(
    reading: Reading, study: Study, arms: Codes, events: Floats, totals: Floats
) -> Mask:
    """Copies of the one arm that a trial's table prints again beside each of its other arms."""
    copies = np.zeros(len(arms), bool)
    if study.id is False or study.one_trial:
        return copies
    covariates = map(cell_codes, named_columns(reading, study.covariates))
    trial = joined(np.zeros_like(arms), *_trials(reading, study), *covariates)
    cell = joined(trial, arms)
    for code in np.unique(trial[np.bincount(cell)[cell] > 1]):
        rows = np.flatnonzero(trial == code)
        again = rows[np.bincount(cell)[cell[rows]] > 1]
        is_one_arm = not any(np.ptp(values[again]) for values in (cell, events, totals))
        if is_one_arm and totals[again[0]] > 1 and 2 * len(again) <= len(rows):
            copies[again[1:]] = True
    if copies.any():
        reading.notes.append(
            "A control arm printed again for each comparison was counted once. "
            "If those rows are different patients, add `id = false` to the study file."
        )
    return copies


def check_repeated_arms(reading: Reading, study: Study, arms: Codes, is_control: Mask) -> bool:
    """Whether, in a table of counts, a trial has each arm once for each kind of patient."""
    if study.id is False or (study.one_trial and not study.groups):
        return True
    numeric = [name for name, covariate in study.covariates.items() if covariate.is_numeric]
    categories = named_columns(reading, study.covariates.keys() - numeric)
    trial = joined(np.zeros_like(arms), *_trials(reading, study), *map(cell_codes, categories))
    cell = joined(trial, arms)
    again = np.bincount(cell)[cell] > 1
    # Two regimens may share a dose, so one repeated arm beside a single control is no mistake.
    repeats = np.bincount(trial[first_known(cell, cell)], np.bincount(cell) > 1)
    again &= (repeats[trial] > 1) | is_control
    if not again.any():
        return True
    numbers = named_columns(reading, numeric)
    apart = _separating(every_column(reading, but=used_columns(study)), trial, cell, again)
    if numbers and is_unique(cell, *map(cell_codes, numbers)):
        if not any(map(names_trials, [*numbers, *filter(None, [apart])])):
            return True
        apart = next(filter(names_trials, numbers), apart)
    if study.groups:
        advice = "If these are two trials of one name, give each its own"
        if apart:
            advice += (
                f", or add `{setting('split_by', apart.name)}` under [groups]. If they are the "
                f"same patients again, keep one set with `{_first_only(study, apart)}`"
            )
    elif apart:
        advice = f"If {apart.name!r} names trials, centres or visits, {_unpool(study, apart)}"
        if not (study.dose or names_trials(apart)):
            line = setting(apart.name, {"kind": "category"})
            advice += f". If it names kinds of patient, add `{line}` under [covariates]"
    else:
        advice = "If they come from several trials, add a column that names the trial"
    for column in named_columns(
        reading, [study.groups.column if study.groups else study.outcome.column]
    ):
        column.complain(
            f"an arm has several rows{' in one trial' if study.groups else ''}. {advice}. If they "
            "are different patients of one trial, add `id = false` at the top of the study file",
            again,
        )
    return False


def check_one_trial(reading: Reading, study: Study, arms: Codes, patients: Floats) -> None:
    """Complain of a column that seems to name several trials, unless [groups] keeps them apart."""
    if study.one_trial:
        return
    if study.groups:
        _check_trials_behind_groups(reading, study, arms, patients)
        return
    numeric = [name for name, covariate in study.covariates.items() if covariate.is_numeric]
    categories = named_columns(reading, study.covariates.keys() - numeric)
    adjusted = [joined(cell_codes(category)) for category in categories]
    entered = {category.name for category in categories}
    roles = [name for name in used_columns(study) if name not in study.covariates]
    for column in sorted(every_column(reading, but=roles), key=lambda c: c.name not in entered):
        if not 2 <= len(column.distinct[1]) <= min(MAX_GROUPS, len(arms) / 2):
            continue
        codes = cell_codes(column)
        if count_of(codes) < 2 or np.mean(codes == ABSENT) > 0.1:
            continue
        if column.name not in entered and _is_cluster(column, joined(codes), arms):
            column.complain(
                "everyone in one place has the same arm, as in a cluster-randomised trial. That is "
                "not modelled, and intervals would be too narrow. To treat the patients as "
                "randomised one by one, add `one_trial = true` at the top of the study file"
            )
            return
        is_adjusted = any(count_of(joined(each, codes)) == count_of(each) for each in adjusted)
        # As a category, trials would share one effect, and the largest would decide it.
        is_allowed = is_adjusted and not names_trials(column)
        if not is_allowed and _divides_trials(column, joined(codes), arms, patients):
            _complain_of_trials(column, study)
            return


def _check_trials_behind_groups(
    reading: Reading, study: Study, arms: Codes, patients: Floats
) -> None:
    """Centres stand in for trials only if each lies in one trial and has its own baseline."""
    assert study.groups
    if any(map(names_trials, named_columns(reading, study.groups.names))):
        return
    groups = joined(np.zeros_like(arms), *_trials(reading, study))
    for column in filter(names_trials, every_column(reading, but=study.groups.names)):
        codes = joined(cell_codes(column))
        is_nested = count_of(joined(groups, codes)) == count_of(groups)
        is_apart = count_of(codes) == count_of(groups) or study.groups.intercepts != "pooled"
        if not (is_nested and is_apart) and _divides_trials(column, codes, arms, patients):
            _complain_of_trials(column, study)
            return


def _complain_of_trials(column: Column, study: Study) -> None:
    column.complain(
        f"it seems to name several trials ({quoted(map(spell, column.distinct[1]), 3)}), "
        f"whose patients were not randomised together. If so, {_unpool(study, column)}. "
        "If this is one trial, add `one_trial = true` at the top of the study file"
    )


def _divides_trials(column: Column, codes: Codes, arms: Codes, patients: Floats) -> bool:
    """Whether its values each hold a comparison, and are named or allocated as trials are."""
    arms = joined(arms)
    counts = np.zeros((count_of(codes), count_of(arms)))
    np.add.at(counts, (codes, arms), patients)
    compares = (counts > 0).sum(axis=1) > 1
    if counts[compares].sum() < 0.8 * counts.sum() or compares.sum() < 2:
        return False
    if names_trials(column):
        return bool(np.median(counts.sum(axis=1)) >= 10)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    chi_squared = (np.square(counts - expected) / expected).sum()
    if chi_squared < freedom + 6 * (2 * freedom) ** 0.5 + 20:
        return False
    # What happens after randomisation differs by arm too, but files are not stacked by it.
    is_stacked = np.count_nonzero(np.diff(codes)) < count_of(codes)
    lacks_arms = compares.all() and (expected[counts == 0] > 20).any()
    is_named = is_called(column, _SOURCE) or is_called(column, _PLACE)
    return bool(is_stacked or is_named or (lacks_arms and column.parsed.text.all()))


def _is_cluster(column: Column, codes: Codes, arms: Codes) -> bool:
    """Whether it names places, each of whose several patients all have one arm."""
    places = count_of(codes)
    is_nested = count_of(joined(codes, arms)) == places and count_of(joined(arms)) > 1
    return is_nested and len(codes) >= places + 20 and is_called(column, _PLACE)


def names_trials(column: Column) -> bool:
    """Whether it is called a trial or study, or holds citations."""
    cells = column.distinct[1].dropna().head(20)
    is_cited = len(cells) > 0 and all(_CITATION.fullmatch(spell(cell)) for cell in cells)
    # "March 2020" is shaped like a citation too.
    is_month = (
        cells.astype("str").str.match(r"(?i)(jan|feb|apr|jul|aug|sep|oct|nov|dec)\w* \d").sum() > 1
    )
    return is_called(column, _TRIAL) or (is_cited and not is_month)


def _trials(reading: Reading, study: Study) -> list[Codes]:
    names = study.groups.names if study.groups else ()
    return [column.distinct[0] for column in named_columns(reading, names)]


def _separating(columns: list[Column], trial: Codes, cell: Codes, rows: Mask) -> Column | None:
    """The column that best tells repeated arms apart, while leaving arms to compare."""
    options = []
    for column in columns:
        codes = cell_codes(column)
        parts = joined(trial, codes)
        if (
            is_unique(cell[rows], codes[rows])
            and np.mean(np.bincount(parts)[parts][rows] > 1) > 0.5
        ):
            options.append(column)
    return min(options, key=lambda column: not names_trials(column), default=None)


def _first_only(study: Study, column: Column) -> str:
    return setting("where", study.where | {column.name: spell(column.cells.iloc[0])})


def _unpool(study: Study, column: Column) -> str:
    is_covariate = column.name in [c.name for c in named_columns(column.reading, study.covariates)]
    within = "take it out of [covariates] and write" if is_covariate else "write"
    lines = f"`{setting('column', column.name)}` under [groups]"
    if says_centre(column) and not (study.dose or study.outcome.is_aggregate):
        # Pooled baselines would let centres' unlike allocation into the effect.
        lines += ', with `intercepts = "independent"`,'
    return (
        f"{within} {lines} to compare arms within each, "
        f"or keep one with `{_first_only(study, column)}` at the top of the study file"
    )
