"""From a study and a table to a checked, coded trial."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Codes, Floats, Mask
from ..checks.baseline import baseline_problems
from ..checks.double_counts import check_copies, check_reprints, check_sums
from ..checks.identities import chosen_patients
from ..checks.pooling import check_one_trial, check_repeated_arms, check_totals, repeated_controls
from ..checks.slips import check_slips, check_two_by_two
from ..limits import MAX_COVARIATES, SMALLEST_COUNT
from ..names import column_key, counted, quoted, some_patients
from ..problems import refusal
from ..reading.table import Table
from ..response import Response
from ..spec import Covariate, Study, Treatment
from ..trial import Rows, Trial
from .arms import code_arms
from .cells import joined, named_columns, used_columns
from .columns import Levels, Reading
from .covariates import code_covariate
from .doses import Dosing, code_doses, single_exposure_groups, unconnected_drugs
from .factors import code_factors
from .frequencies import as_patients, check_no_frequencies, read_frequencies
from .groups import code_groups, with_intercepts
from .network import Network, without_arms
from .outcomes.registry import code_outcome, reader_for
from .references import resolve_references
from .reshaping import tidied_for
from .selecting import filled_down

_TRIALS_TO_TELL = 4


def needed_columns(study: Study) -> list[str]:
    """The columns that a study's data must have."""
    naming = [*(study.groups.names if study.groups else ()), *([study.id] if study.id else [])]
    return list(dict.fromkeys([*used_columns(study), *naming, *study.where]))


@dataclass(frozen=True)
class _Coded:
    """Every row of the table as numbers, and which of them will be fitted."""

    reading: Reading
    study: Study
    response: Response
    further: tuple[Response, ...]
    keep: Mask
    arms: Levels | None = None
    """None, like the next two, if a problem prevents it or the study has none."""
    groups: Levels | None = None
    dosing: Dosing | None = None
    excluded: dict[str, int] = field(default_factory=dict)
    unconnected: tuple[str, ...] = ()

    @property
    def rows_are_arms(self) -> bool:
        return bool((self.response.total > 1).any())

    @property
    def kept_patients(self) -> Floats:
        return np.nan_to_num(self.response.patients, nan=1.0) * self.keep

    @property
    def network(self) -> Network | None:
        """None unless it has both arms and groups."""
        if not self.groups or self.study.dose:
            return None
        return Network(self.reading, self.study, self.groups, self.kept_patients)

    @cached_property
    def assigned(self) -> Codes:
        return _assigned(self.reading, self.study, self.arms)


def build_trial(study: Study, table: Table) -> Trial:
    """Check and code the data, or raise one error that lists every problem."""
    if study.outcome.total:
        check_two_by_two(Reading(table), study)
    study, table = tidied_for(study, table)
    reading = Reading(table, notes=list(table.notes))
    _check_roles(reading, study)
    reader_for(study.outcome).check_layout(reading, study)
    reading = chosen_patients(filled_down(reading, study), study)

    coded = _with_arms(_with_groups(_with_outcomes(reading, study)))
    check_slips(reading, study, coded.keep)
    is_understood = not coded.rows_are_arms or check_totals(
        reading, coded.study, coded.assigned, coded.response.total
    )
    listed = _with_exclusions(_counted_once(coded) if is_understood else coded)
    coded = _with_comparisons(listed, study.treatment)
    _check_outcomes(coded)
    study, covariates = _code_covariates(
        reading.among(coded.keep), coded.study, coded.response.patients[coded.keep]
    )
    if is_understood:
        _check_pooling(replace(listed, study=study))
    reading.finish()

    trial = _in_fixed_order(_assembled(replace(coded, study=study), covariates))
    if problems := baseline_problems(trial):
        raise refusal(table.source, problems)
    return trial


def _with_outcomes(reading: Reading, study: Study) -> _Coded:
    """The outcomes, weighted by any frequency. Rows with no outcome or no patients are not kept."""
    required = study.missing_outcome == "error"
    outcome, response = code_outcome(reading, study.outcome, required=required)
    further = [code_outcome(reading, other) for other in study.further_outcomes]
    if outcome.frequency:
        response = response.weighted(read_frequencies(reading, outcome.frequency))
    update = {"outcome": outcome, "further_outcomes": tuple(f[0] for f in further), "data": None}
    others = tuple(other.weighted(response.weight) for _, other in further)
    keep = ~np.isnan(response.value) & (response.patients != 0)
    return _Coded(reading, study.model_copy(update=update), response, others, keep)


def _with_groups(coded: _Coded) -> _Coded:
    """Each row's trial or centre."""
    reading, study = coded.reading, coded.study
    groups = code_groups(reading, study.groups) if study.groups or study.dose else None
    if groups is None or groups.codes.min(initial=0) < 0:
        return coded
    study = with_intercepts(reading, study, groups, coded.kept_patients)
    return replace(coded, study=study, groups=groups)


def _with_arms(coded: _Coded) -> _Coded:
    """What each row was assigned to."""
    reading, study = coded.reading, coded.study
    if study.dose:
        dosing = code_doses(reading, study, study.dose)
        return replace(coded, arms=dosing.arms if dosing else None, dosing=dosing)
    assert study.treatment
    if study.treatment.columns:
        allocated = np.nan_to_num(coded.response.patients, nan=1.0)
        strata = coded.groups.codes if coded.groups else np.zeros(len(allocated), np.intp)
        treatment, arms = code_factors(reading, study.treatment, allocated, strata)
    elif network := coded.network:
        treatment, arms = network.code_arms(study.treatment)
    else:
        treatment, arms = code_arms(reading, study.treatment)
    return replace(coded, study=study.model_copy(update={"treatment": treatment}), arms=arms)


def _counted_once(coded: _Coded) -> _Coded:
    """In a table of arms: without reprinted controls, and with a complaint of other repeats."""
    if not coded.rows_are_arms:
        return coded
    reading, study, response, assigned = coded.reading, coded.study, coded.response, coded.assigned
    keep = coded.keep & ~repeated_controls(reading, study, assigned, response.value, response.total)
    if not reading.problems:
        for check in (check_sums, check_reprints):
            check(reading.among(keep), study, assigned[keep], response.take(keep))
    return replace(coded, keep=keep)


def _with_exclusions(coded: _Coded) -> _Coded:
    if not coded.arms:
        return coded
    patients = coded.response.patients
    lost = np.isnan(coded.response.value) & (patients != 0)
    return replace(coded, excluded=_exclusions(coded.reading, coded.arms, lost, patients))


def _with_comparisons(coded: _Coded, written: Treatment | None) -> _Coded:
    """Without the trials and drugs that compare nothing. An arm with no patients is a problem."""
    if (network := coded.network) and written and coded.arms:
        if coded.reading.problems or not coded.keep.any():
            return coded
        coded = _with_connected_arms(coded, network, written)
    reading, arms, groups, dosing = coded.reading, coded.arms, coded.groups, coded.dosing
    if arms and not coded.study.dose:
        for code in np.setdiff1d(np.arange(len(arms.names)), arms.codes[coded.keep]):
            reading.problems.append(f"the arm {arms.names[code]!r} has no patients with an outcome")
    if not (dosing and groups) or reading.problems:
        return coded
    keep = _comparable(reading, dosing, groups, coded.keep)
    keep, unconnected = _connected(reading, dosing, groups, keep)
    kept = dosing.among(keep)
    excluded = {arm: count for arm, count in coded.excluded.items() if arm in kept.arms.names}
    return replace(coded, study=kept.study, keep=keep, excluded=excluded, unconnected=unconnected)


def _with_connected_arms(coded: _Coded, network: Network, written: Treatment) -> _Coded:
    """Without the trials that compare nothing, and the arms that none links to the reference."""
    reading, study, arms = coded.reading, coded.study, coded.arms
    assert arms
    assert study.treatment
    keep, apart = network.comparable(arms), tuple[str, ...]()
    if not (reading.problems or study.has_centres):
        keep, apart = network.connected(arms, keep)
    if reading.problems:
        return coded
    network.check_listed(written, arms, keep)
    if apart:
        treatment = without_arms(reading, written, study.treatment, apart)
        study = study.model_copy(update={"treatment": treatment})
        arms = arms.ordered(treatment.levels)
    excluded = {arm: count for arm, count in coded.excluded.items() if arm in arms.names}
    return replace(coded, study=study, arms=arms, keep=keep, excluded=excluded, unconnected=apart)


def _check_outcomes(coded: _Coded) -> None:
    """Complain if rows taken as patients are not, or if the outcomes cannot give an answer."""
    reading, study = coded.reading, coded.study
    if not coded.keep.any():
        reading.finish()
        problem = f"column {study.outcome.column!r}: no row has an outcome"
        raise refusal(reading.table.source, [problem])
    if not coded.rows_are_arms and not study.outcome.frequency:
        check_no_frequencies(reading, study)
        check_copies(reading, study, coded.assigned)
        reader_for(study.outcome).check_other_columns(reading, study, coded.response)
    if coded.rows_are_arms and coded.groups:
        _check_differs_within_trials(coded, coded.groups)
    if reading.problems:
        return
    outcomes = (study.outcome, *study.further_outcomes)
    for outcome, response in zip(outcomes, (coded.response, *coded.further), strict=True):
        for column in named_columns(reading, [outcome.column]):
            reader_for(outcome).check_kept(column, outcome, response.take(coded.keep))


def _check_differs_within_trials(coded: _Coded, groups: Levels) -> None:
    trial, values = groups.codes[coded.keep], coded.response.value[coded.keep]
    trials, distinct = (
        len(np.unique(trial)),
        len(np.unique(np.column_stack([trial, values]), axis=0)),
    )
    if trials >= _TRIALS_TO_TELL and distinct == trials < len(trial) and np.ptp(values):
        coded.reading.problems.append(
            f"column {coded.study.outcome.column!r}: it is the same in every arm of each trial, so it "
            "describes the trials and is not their outcome. Name the outcome's `column` under [outcome]"
        )


def _check_pooling(coded: _Coded) -> None:
    """Complain of rows that would be added together but are not one randomised comparison."""
    if not coded.arms:
        return
    study, keep = coded.study, coded.keep
    reading, arms = coded.reading.among(keep), coded.arms.codes[keep]
    if coded.rows_are_arms:
        arms = coded.assigned[keep]
        is_control = ~coded.dosing.doses[keep].any(axis=1) if coded.dosing else arms == 0
        if not check_repeated_arms(reading, study, arms, is_control):
            return
    check_one_trial(reading, study, arms, np.nan_to_num(coded.response.patients[keep], nan=1.0))


def _assembled(coded: _Coded, covariates: dict[str, Floats]) -> Trial:
    """The kept rows as a trial, with a row for each patient that a frequency stands for."""
    assert coded.arms
    keep, response = coded.keep, coded.response.take(coded.keep)
    trial = Trial(
        coded.study,
        replace(Rows.of(len(response), covariates), arm=coded.arms.codes[keep]),
        response,
        coded.arms.names,
        further=tuple(other.take(keep) for other in coded.further),
        excluded=coded.excluded,
        notes=tuple(dict.fromkeys(coded.reading.notes)),
        unconnected=coded.unconnected,
    )
    if coded.dosing and coded.groups:
        dosing, groups = coded.dosing.among(keep), coded.groups.among(keep)
        within = dosing.trial_arms(groups.codes, response.patients)
        rows = Rows(covariates, dosing.arms.codes, groups.codes, dosing.doses, within)
        trial = replace(
            trial, rows=rows, arms=dosing.arms.names, drugs=dosing.drugs, groups=groups.names
        )
    elif coded.groups:
        groups = coded.groups.among(keep)
        trial = replace(trial, rows=replace(trial.rows, group=groups.codes), groups=groups.names)
    return as_patients(trial) if coded.study.outcome.frequency else trial


def _in_fixed_order(trial: Trial) -> Trial:
    """Sorted by content, so that the order of the file's rows changes no answer."""
    rows, response = trial.rows, trial.response
    keys = [rows.group, rows.arm, *rows.doses.T, *rows.covariates.values(), response.total]
    keys += [*response.columns, *(other.value for other in trial.further)]
    return trial.take(np.lexsort(keys[::-1]))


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
