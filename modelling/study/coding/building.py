"""From a study and a table to a checked, coded trial."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ...arrays import Codes, Floats, Mask
from ..checks.baseline import baseline_problems
from ..checks.double_counts import check_copies, check_reprints, check_sums
from ..checks.follow_up import check_follow_up
from ..checks.identities import chosen_patients
from ..checks.pooling import check_one_trial, check_repeated_arms, check_totals, repeated_controls
from ..limits import MAX_COVARIATES, SMALLEST_COUNT
from ..names import column_key, counted, quoted, some_patients
from ..problems import refusal
from ..reading.table import Table
from ..response import Response
from ..spec import Covariate, Study
from ..trial import Rows, Trial
from .arms import code_arms
from .cells import joined, named_columns, used_columns
from .columns import Levels, Reading
from .covariates import code_covariate
from .doses import Dosing, code_doses, code_groups, single_exposure_groups, unconnected_drugs
from .frequencies import as_patients, check_no_frequencies, read_frequencies
from .outcomes import code_outcome
from .references import resolve_references
from .reshaping import tidied_for
from .selecting import filled_down


def needed_columns(study: Study) -> list[str]:
    """The columns that a study's data must have."""
    naming = [*(study.groups.names if study.groups else ()), *([study.id] if study.id else [])]
    return list(dict.fromkeys([*used_columns(study), *naming, *study.where]))


def build_trial(study: Study, table: Table) -> Trial:
    """Check and code the data, or raise one error that lists every problem."""
    study, table = tidied_for(study, table)
    reading = Reading(table, notes=list(table.notes))
    _check_roles(reading, study)
    reading = chosen_patients(filled_down(reading, study), study)
    required = study.missing_outcome == "error"
    outcome, events, totals = code_outcome(reading, study.outcome, required=required)
    further = [code_outcome(reading, other) for other in study.further_outcomes]
    update = {"outcome": outcome, "further_outcomes": tuple(f[0] for f in further), "data": None}
    study = study.model_copy(update=update)
    if outcome.frequency:
        totals = read_frequencies(reading, outcome.frequency)
        events = events * totals

    arms = groups = dosing = None
    if study.dose:
        groups, dosing = code_groups(reading, study.groups), code_doses(reading, study, study.dose)
        arms = dosing.arms if dosing else None
    elif study.treatment:
        treatment, arms = code_arms(reading, study.treatment)
        study = study.model_copy(update={"treatment": treatment})

    keep = ~np.isnan(events) & (totals != 0)
    lost, assigned = np.isnan(events) & (totals != 0), _assigned(reading, study, arms)
    has_counts = bool((totals > 1).any()) and not outcome.frequency
    is_understood = not has_counts or check_totals(reading, study, assigned, totals)
    if has_counts and is_understood:
        keep &= ~repeated_controls(reading, study, assigned, events, totals)
        if not reading.problems:
            for check in (check_sums, check_reprints):
                check(reading.among(keep), study, assigned[keep], events[keep], totals[keep])
    excluded = _exclusions(reading, arms, lost, totals) if arms else {}
    is_control = ~dosing.doses.any(axis=1) if dosing else assigned == 0
    listed, unconnected = keep.copy(), tuple[str, ...]()
    if dosing and groups and not reading.problems:
        keep = _comparable(reading, dosing, groups, keep)
        keep, unconnected = _connected(reading, dosing, groups, keep)
        dosing = dosing.among(keep)
        excluded = {arm: count for arm, count in excluded.items() if arm in dosing.arms.names}
        study = dosing.study
    elif arms and not study.dose:
        for name in np.array(arms.names)[~np.isin(np.arange(len(arms.names)), arms.codes[keep])]:
            reading.problems.append(f"the arm {str(name)!r} has no patients with an outcome")
    if not keep.any():
        reading.finish()
        raise refusal(table.source, [f"column {outcome.column!r}: no row has an outcome"])
    if not has_counts and not outcome.frequency:
        check_no_frequencies(reading, study)
        check_copies(reading, study, assigned)
        check_follow_up(reading, study, events)
    patients, events, totals = np.nan_to_num(totals, nan=1.0), events[keep], totals[keep]
    further_events = tuple(other_events[keep] * totals for _, other_events, _ in further)
    if not reading.problems:
        outcomes = (outcome, *study.further_outcomes)
        for each, counts in zip(outcomes, (events, *further_events), strict=True):
            _check_events(reading, each.column, counts, totals)
    study, covariates = _code_covariates(reading.among(keep), study, totals)
    if arms and is_understood:
        given, assigned = reading.among(listed), assigned[listed]
        if not has_counts or check_repeated_arms(given, study, assigned, is_control[listed]):
            check_one_trial(
                given, study, assigned if has_counts else arms.codes[listed], patients[listed]
            )
    reading.finish()

    assert arms
    notes = tuple(dict.fromkeys(reading.notes))
    rows = replace(Rows.of(len(events), covariates), arm=arms.codes[keep])
    response, *others = (Response.of(each, totals) for each in (events, *further_events))
    trial = Trial(study, rows, response, arms.names, (), (), tuple(others), excluded, notes)
    if dosing and groups:
        groups = groups.among(keep)
        within = dosing.trial_arms(groups.codes, totals)
        rows = Rows(covariates, dosing.arms.codes, groups.codes, dosing.doses, within)
        trial = replace(
            trial,
            rows=rows,
            arms=dosing.arms.names,
            drugs=dosing.drugs,
            groups=groups.names,
            unconnected=unconnected,
        )
    trial = as_patients(trial) if outcome.frequency else trial
    rows, response = trial.rows, trial.response
    keys = [rows.group, rows.arm, *rows.doses.T, *rows.covariates.values(), response.total]
    keys += [*response.columns, *(other.value for other in trial.further)]
    trial = trial.take(np.lexsort(keys[::-1]))
    if problems := baseline_problems(trial):
        raise refusal(table.source, problems)
    return trial


def _assigned(reading: Reading, study: Study, arms: Levels | None) -> Codes:
    """Numbers that are equal for rows with the same arm and doses."""
    codes = arms.codes if arms else np.zeros(len(reading.table.frame), np.intp)
    if not study.dose:
        return codes
    doses = (np.nan_to_num(c.parsed.values) for c in named_columns(reading, study.dose.names))
    return joined(codes, *(np.unique(dose, return_inverse=True)[1] for dose in doses))


def _covariates(study: Study) -> dict[str, Covariate]:
    moderators = study.dose.moderators if study.dose else ()
    return study.covariates | {m: Covariate() for m in moderators if m not in study.covariates}


def _check_roles(reading: Reading, study: Study) -> None:
    if (count := len(_covariates(study))) > MAX_COVARIATES:
        raise refusal(study.title, [f"{count} covariates; the limit is {MAX_COVARIATES}"])
    taken: dict[str, str] = {}
    for name, role in study.roles:
        column = next(iter(reading.table.find(name)), column_key(name))
        if column in taken:
            reading.problems.append(f"column {name!r} is both {taken[column]} and {role}")
        taken[column] = role
    for outcome in (study.outcome, *study.further_outcomes):
        for column_read in named_columns(reading, outcome.or_columns):
            role = taken.get(column_read.name, "an outcome")
            if "outcome" not in role:  # one outcome may take in another
                column_read.complain(f"it is both {role} and part of an outcome")
    for name, count in Counter(study.dose.moderators if study.dose else ()).items():
        if count > 1:
            reading.problems.append(f"dose.moderators: {name!r} is listed twice")


def _exclusions(reading: Reading, arms: Levels, missing: Mask, totals: Floats) -> dict[str, int]:
    excluded = {
        name: int(np.nansum(totals[rows]))
        for code, name in enumerate(arms.names)
        if (rows := missing & (arms.codes == code)).any()
    }
    if excluded:
        by_arm = ", ".join(
            f"{name} {some_patients(count).rpartition(' ')[0]}" for name, count in excluded.items()
        )
        # Beside the other arms' counts, a total would give a small one away.
        is_telling = len(excluded) > 1 and min(excluded.values()) < SMALLEST_COUNT
        who = "some patients" if is_telling else some_patients(sum(excluded.values()))
        if uncounted := np.isnan(totals[missing]).sum():
            who += f" and {counted(uncounted, 'row')} with no total"
        reading.notes.append(f"Left out for a missing outcome: {who} ({by_arm}).")
    return excluded


def _comparable(reading: Reading, dosing: Dosing, groups: Levels, keep: Mask) -> Mask:
    """The rows to keep, once trials with no comparison of their own have been dealt with."""
    study = dosing.study
    assert study.dose
    if empty := np.setdiff1d(groups.codes, groups.codes[keep]).tolist():
        names = quoted((groups.names[code] for code in empty), most=20)
        reading.notes.append(f"Left out, with no outcome in any arm: {names}.")
    exposure = dosing.doses.sum(axis=1, keepdims=True) if study.dose.pool_drugs else dosing.doses
    single = single_exposure_groups(groups, exposure, keep)
    names = quoted((groups.names[code] for code in single), most=20)
    if single and study.groups and study.groups.intercepts == "pooled":
        reading.notes.append(f"One arm only, so compared with other trials' patients: {names}.")
    elif single:
        reading.notes.append(f"Left out, with one arm and so no comparison of its own: {names}.")
        keep = keep & ~np.isin(groups.codes, single)
    if single and not (keep.any() and np.ptp(exposure[keep], axis=0).any()):
        reading.problems.append("no trial compares two different doses")
    taken = dosing.doses[keep].any(axis=0)
    if lost := [drug for drug, kept in zip(dosing.drugs, taken, strict=True) if not kept]:
        reading.notes.append(f"No rows remain for {quoted(lost, most=20)}, so there is no curve.")
    return keep


def _connected(
    reading: Reading, dosing: Dosing, groups: Levels, keep: Mask
) -> tuple[Mask, tuple[str, ...]]:
    """The rows to keep, and the drugs left out because nothing links them to the reference."""
    study = dosing.study
    assert study.dose
    if study.dose.pool_drugs or not study.groups or study.groups.intercepts == "pooled":
        return keep, ()
    apart = unconnected_drugs(groups.codes[keep], dosing.doses[keep])
    drugs = tuple(drug for drug, is_apart in zip(dosing.drugs, apart, strict=True) if is_apart)
    if drugs:
        reading.notes.append(
            f"Left out, with their trials, since no chain of trials compares them with "
            f"{dosing.arms.names[0]!r}: {quoted(drugs, most=20)}."
        )
    return keep & ~dosing.doses[:, apart].any(axis=1), drugs


def _check_events(reading: Reading, column: str, events: Floats, totals: Floats) -> None:
    known = ~np.isnan(events)
    if events[known].sum() in (0, totals[known].sum()):
        who = "every patient" if events[known].any() else "no patient"
        reading.problems.append(f"column {column!r}: {who} has the event, so arms cannot differ")
    if not known.all():
        reading.notes.append(
            f"{column!r} is missing for {some_patients(totals[~known].sum())}, "
            "left out for that outcome alone."
        )


def _code_covariates(
    reading: Reading, study: Study, patients: Floats
) -> tuple[Study, dict[str, Floats]]:
    moderators = study.dose.moderators if study.dose else ()
    resolved, values = _covariates(study), {}
    for name, covariate in resolved.items():
        if column := reading.column(name):
            resolved[name], values[name] = code_covariate(
                column, covariate, patients, moderator=name in moderators
            )
    study = study.model_copy(update={"covariates": resolved})
    return resolve_references(study, reading.problems), values
