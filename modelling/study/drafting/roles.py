"""Guessing each column's role from its whole name and its values."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats
from ..checks.pooling import names_trials
from ..coding.arms import plain_control
from ..coding.columns import Column, Reading
from ..coding.reshaping import tidied
from ..limits import MAX_DRUGS, MAX_LEVELS
from ..names import plainly_named, quoted
from ..reading.table import Table
from ..spec import Kind as OutcomeKind
from . import vocabulary as words
from .covariates import LIKE_AN_OUTCOME, Candidate, Kind, guess_covariates
from .design import divides_comparisons, find_centres, is_plain_factor, may_be_factor
from .outcomes import (
    OutcomeGuess,
    Test,
    changed_by,
    guess_outcome,
    may_be_outcome,
    outcome_tests,
    scale_behind,
    with_time,
)
from .profiles import Profile, combinations
from .rows import (
    ArmSummary,
    find_frequency,
    find_id,
    find_population,
    find_summary,
    find_total,
    find_visits,
    may_count_events,
)

_MOST_OTHER_OUTCOMES = 8


@dataclass
class Draft:
    """Best guesses at a study. None stands for what could not be told."""

    outcome: str | None = None
    kind: OutcomeKind = "binary"
    event: str | None = None
    competing: tuple[str, ...] = ()
    time: str | None = None
    time_unit: str | None = None
    order: tuple[str, ...] = ()
    """An ordinal outcome's levels."""
    codes: tuple[str, ...] = ()
    """The outcome's values that may stand for no value."""
    other_outcomes: list[OutcomeGuess] = field(default_factory=list)
    se: str | None = None
    sd: str | None = None
    total: str | None = None
    frequency: str | None = None
    treatment: str | None = None
    reference: str | None = None
    factor: str | None = None
    """A second thing that was plainly randomised."""
    factor_reference: str | None = None
    possible_factors: tuple[str, ...] = ()
    dose: str | None = None
    groups: str | None = None
    centres: str | None = None
    """A column that the user may choose to make the groups."""
    id: str | None = None
    doubtful_id: str | None = None
    """An id whose repeats the user must explain."""
    where: dict[str, str] = field(default_factory=dict)
    visits: tuple[str, ...] = ()
    """Columns that tell one patient's rows apart, for the user to choose rows by."""
    may_be_percent: bool = False
    may_be_ticked: bool = False
    """Whether the outcome holds only a yes or nothing."""
    candidates: dict[str, Candidate] = field(default_factory=dict)
    """Every column that has no other role."""
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values of each column that has few enough to choose from."""
    unsure: list[str] = field(default_factory=list)
    """What the user must settle or check."""

    @property
    def covariates(self) -> dict[str, Kind]:
        """The columns that are plainly baseline."""
        return {name: each.kind for name, each in self.candidates.items() if not each.doubt}

    @property
    def doubtful(self) -> dict[str, str]:
        """The other candidates, each with the reason why it is left out."""
        return {name: each.doubt for name, each in self.candidates.items() if each.doubt}


def guess_roles(table: Table) -> Draft:
    """Guess by general rules, and say in `unsure` what the user must settle or check."""
    return _Guesser(tidied(table)).guess()


class _Guesser:
    """Gives each role a column in turn, from those still `free`."""

    def __init__(self, table: Table) -> None:
        reading = Reading(table)
        self.free = {name: Profile.of(Column(reading, name)) for name in table.frame.columns}
        levels = {name: p.names for name, p in self.free.items() if 0 < p.count <= MAX_LEVELS}
        self.draft = Draft(levels=levels, unsure=list(table.notes))
        self.times: list[Profile] = []
        self.ask = self.draft.unsure.append

    def guess(self) -> Draft:
        draft, columns = self.draft, self.free.values()
        summary = find_summary(columns)
        frequency = None if summary else self.claim(find_frequency(columns))
        total = self.claim(summary.total if summary else None if frequency else find_total(columns))
        outcome = self.summarised(summary) if summary else None
        has_arms = bool(total or summary)
        patient = None if has_arms or frequency else self.claim(find_id(columns))
        treatment = self.treatment()
        dose = self.dose(treatment, has_arms)
        groups = self.trial(treatment, dose, has_arms)
        size = total or frequency
        patients = np.nan_to_num(size.numbers) if size and size.numbers is not None else None
        if treatment and not dose:
            self.factors(treatment, np.ones(len(treatment.codes)) if patients is None else patients)
        visits = find_visits(columns, patient)
        outcome = outcome or (self.events(total) if total else self.outcome(treatment, visits))
        draft.outcome, draft.total, draft.frequency = map(_name, (outcome, total, frequency))
        draft.treatment, draft.dose, draft.groups = map(_name, (treatment, dose, groups))
        self.rows(patient, groups, outcome, visits)
        if treatment:
            draft.reference = plain_control(treatment.names)
            if draft.reference is None and not dose:
                self.ask(f"Which of {quoted(treatment.names)} is the control arm?")
        elif not dose:
            self.ask("No column is plainly the treatment.")
        if dose:
            self.ask(f"What is the unit of {dose.name!r}, and is it the same for every drug?")

        if treatment and not (dose or groups) and (centres := find_centres(columns, treatment)):
            draft.centres = centres.name
            self.ask(f"{centres.name!r} may name centres. Turn on [groups] to model them.")
        draft.possible_factors = tuple(name for name in draft.possible_factors if name in self.free)
        if draft.possible_factors:
            self.ask(f"Was {quoted(draft.possible_factors)} randomised too? If so, use `columns`.")

        draft.candidates = guess_covariates(
            columns,
            outcome if outcome and outcome.is_binary and not has_arms else None,
            treatment,
            groups,
            has_dose=bool(dose),
            has_total=has_arms,
            has_counts=has_arms or bool(frequency),
            filters=[*draft.where, *(visit.name for visit in visits)],
        )
        if not has_arms:
            draft.other_outcomes = self.other_outcomes()
        if draft.doubtful:
            self.ask(
                f"Not taken as covariates: {quoted(draft.doubtful, most=8)}. "
                "Turn on any that was known before randomisation."
            )
        if draft.covariates:
            self.ask("Check that every covariate was known before randomisation.")
        subject = "the event" if draft.kind in ("binary", "time") else "a higher value"
        self.ask(f"Is {subject} harmful or wanted? `harmful` is never guessed.")
        return draft

    def claim(self, profile: Profile | None) -> Profile | None:
        return self.free.pop(profile.name) if profile else None

    def take(self, role: str, tests: Iterable[Test], among: Iterable[Profile]) -> Profile | None:
        """The first column to pass the earliest test that any passes."""
        options = [profile for profile in among if not profile.is_earlier]
        found = next(filter(None, ([*filter(test, options)] for test in tests)), None)
        if not found:
            return None
        if len(found) > 1:
            others = quoted(profile.name for profile in found[1:])
            self.ask(f"The {role} is taken to be {found[0].name!r}, but could be {others}.")
        return self.claim(found[0])

    def treatment(self) -> Profile | None:
        """By its whole name, or by having a placebo, or as a coded name that splits evenly."""
        most = MAX_DRUGS + 1
        arms = [p for p in self.free.values() if 2 <= p.count <= (most if p.numbers is None else 6)]
        arms = [p for p in arms if not p.mentions("actual|received|trta|trt 01 a")]
        named = [_called(name) for name in words.ARM]
        with_placebo = filter(_has_placebo, arms)
        if found := self.take("treatment", named, with_placebo):
            return found
        found = self.take("treatment", named, arms)
        if not found and (found := self.take("treatment", [_has_placebo, _is_coded_arm], arms)):
            self.ask(f"The treatment {found.name!r} is a guess from its values.")
        return found

    def dose(self, treatment: Profile | None, has_arms: bool) -> Profile | None:
        """By its whole name or, in a table of arms, by a unit and being 0 on the control alone."""
        amounts = [
            p
            for p in self.free.values()
            if p.numbers is not None and p.count > 1 and not (p.numbers < 0).any()
        ]
        has_trials = any(p.is_called(words.TRIAL) and p.count > 1 for p in self.free.values())
        if treatment and not has_arms and not has_trials:
            # Within one trial, a dose that adds to the arm may be what was taken, not assigned.
            amounts = [p for p in amounts if p.count <= 12 and _is_zero_on_control(p, treatment)]
            amounts = [p for p in amounts if not treatment.determines(p)]
        tests: list[Test] = [lambda p: p.words == "dose", _called(words.DOSE)]
        if treatment and has_arms:
            tests.append(lambda p: p.says(words.DOSE.core) and _is_zero_on_control(p, treatment))
        return self.take("dose", tests, amounts)

    def trial(
        self, treatment: Profile | None, dose: Profile | None, has_arms: bool
    ) -> Profile | None:
        """By its whole name or, in a table of doses, by holding each arm once."""
        named = [_called(words.TRIAL), *([_called(words.PUBLICATION)] if has_arms else [])]
        if dose is None:  # a table of arms may list one trial's strata, so only a name will do
            options = [
                p
                for p in self.free.values()
                if (has_arms and 1 < p.count < len(p.codes))
                or (treatment and divides_comparisons(p, treatment))
            ]
            return self.take("trial", [*named, lambda p: names_trials(p.column)], options)
        arm = [dose, treatment] if treatment else [dose]

        def holds_each_arm_once(profile: Profile) -> bool:
            rows = len(profile.codes)
            is_name = profile.numbers is None or profile.is_called(words.ID)
            return is_name and 1 < profile.count <= rows / 2 and combinations(profile, *arm) == rows

        tests = [*named, *([holds_each_arm_once] if has_arms else [])]
        return self.take("trial", tests, self.free.values())

    def factors(self, treatment: Profile, patients: Floats) -> None:
        """Take a second factor if there plainly is one, and list any others."""
        draft = self.draft
        options = [p for p in self.free.values() if may_be_factor(p, treatment, patients)]
        draft.possible_factors = tuple(profile.name for profile in options)
        plain = (p for p in options if is_plain_factor(p, treatment, patients))
        if factor := self.claim(next(plain, None)):
            draft.factor, draft.factor_reference = factor.name, plain_control(factor.names)
            self.ask(f"{factor.name!r} is taken to have been randomised too, as a second factor.")

    def summarised(self, summary: ArmSummary) -> Profile | None:
        """Take a table of arms' means, or of their events over person-time."""
        guess = OutcomeGuess(summary.outcome.name, "count" if summary.time else "continuous")
        self.draft.se, self.draft.sd = _name(self.claim(summary.se)), _name(self.claim(summary.sd))
        if summary.sd and not summary.total:
            self.ask("Which column holds each arm's patients? Name it as `total`.")
        self.adopt(with_time(guess, summary.time) if summary.time else guess)
        return self.claim(summary.outcome)

    def events(self, total: Profile) -> Profile | None:
        """The column that counts each row's events."""
        options = [p for p in self.possible_outcomes() if may_count_events(p, total)]
        found = self.take("outcome", map(_saying, words.OUTCOME), options) or self.last(options)
        if found and found.mentions(words.PERCENT):
            self.draft.may_be_percent = True
            self.ask(f"Is {found.name!r} a percentage of {total.name!r}? Set `percent`.")
        return found

    def outcome(self, treatment: Profile | None, visits: list[Profile]) -> Profile | None:
        """The column of each patient's own outcome."""
        others = self.free.values()
        options = [p for p in self.possible_outcomes() if all(p is not visit for visit in visits)]
        found = self.take("outcome", outcome_tests(others), options)
        if found is None:
            unnamed = list(filter(may_be_outcome, options))
            changed = changed_by(treatment, unnamed)
            found = self.last([p for p in changed if p.is_binary] or changed or unnamed)
        if found is None:
            return None
        guess = guess_outcome(found, others)
        is_bare_flag = guess.kind == "binary" and not found.says(words.MAIN)
        if is_bare_flag and (scale := scale_behind(found, options)):
            self.ask(f"{found.name!r} is a cut of {scale.name!r}, so the whole scale is taken.")
            self.free[found.name], found = found, self.free.pop(scale.name)
            guess = guess_outcome(found, others)
        self.draft.may_be_ticked = found.is_ticked
        self.adopt(guess)
        return found

    def possible_outcomes(self) -> list[Profile]:
        return [
            p
            for p in self.free.values()
            if not (p.is_called(words.TRAIT) or p.is_called(words.POPULATION) or p.is_earlier)
        ]

    def last(self, options: list[Profile]) -> Profile | None:
        """Where no name tells, the outcome usually comes last."""
        if not options:
            self.ask("No column looks like an outcome.")
            return None
        self.ask(f"No name marks the outcome; {options[-1].name!r} is a guess from its values.")
        return self.claim(options[-1])

    def adopt(self, guess: OutcomeGuess) -> None:
        draft = self.draft
        draft.kind, draft.event, draft.competing = guess.kind, guess.event, guess.competing
        draft.time, draft.time_unit = guess.time, guess.time_unit
        draft.order, draft.codes = guess.levels, guess.codes
        draft.unsure += guess.unsure
        self.times = [self.free.pop(guess.time)] if guess.time else []

    def other_outcomes(self) -> list[OutcomeGuess]:
        """The columns left out of the covariates for looking as outcomes do."""
        doubtful, columns = self.draft.doubtful, [*self.free.values(), *self.times]
        found = [
            p
            for p in self.possible_outcomes()
            if may_be_outcome(p)
            and p.name in doubtful
            and (doubtful[p.name] in LIKE_AN_OUTCOME or p.says(f"{words.SCALE}|{words.EPISODES}"))
        ]
        return [
            guess_outcome(p, [other for other in columns if other is not p])
            for p in found[:_MOST_OTHER_OUTCOMES]
        ]

    def rows(
        self,
        patient: Profile | None,
        groups: Profile | None,
        outcome: Profile | None,
        visits: list[Profile],
    ) -> None:
        """Settle the id, and which rows to keep."""
        draft = self.draft
        draft.where = find_population(self.free.values())
        if patient is None:
            return
        # Where a patient's rows hold one outcome between them, they are read as one row.
        if visits and (outcome is None or np.count_nonzero(outcome.codes >= 0) > patient.count):
            draft.visits = tuple(profile.name for profile in visits)
            self.ask(f"Patients have several rows, by {quoted(draft.visits)}. Choose with `where`.")
        rows = len(patient.codes)
        if 0.98 * rows < combinations(patient, *filter(None, [groups])) < rows:
            draft.doubtful_id = patient.name
            self.ask(f"A few values of {patient.name!r} repeat. Are those the same patients?")
        elif draft.visits and outcome and patient.determines(outcome):
            draft.doubtful_id = patient.name  # naming it would merge the visits unasked
        else:
            draft.id = patient.name


def _name(profile: Profile | None) -> str | None:
    return profile.name if profile else None


def _called(name: words.Name) -> Test:
    return lambda profile: profile.is_called(name)


def _saying(pattern: str) -> Test:
    return lambda profile: profile.says(pattern)


def _has_placebo(profile: Profile) -> bool:
    return plainly_named(profile.names, ("placebo", "control")) is not None


def _is_coded_arm(profile: Profile) -> bool:
    """Named like RXASP, and split as evenly as a large trial's randomisation would split it."""
    if not profile.is_called(words.Name(words.CODED_ARM)) or (profile.codes < 0).any():
        return False
    counts = np.bincount(profile.codes)
    return bool(counts.min() >= 100 and np.ptp(counts) <= 2 * np.sqrt(counts.sum()))


def _is_zero_on_control(amount: Profile, treatment: Profile) -> bool:
    control = plain_control(treatment.names)
    if control is None or amount.numbers is None:
        return False
    on_control = treatment.codes == treatment.names.index(control)
    return bool(((np.nan_to_num(amount.numbers) == 0) == on_control).all())
