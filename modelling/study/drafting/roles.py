"""Guessing each column's role from its whole name and its values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from ..coding.arms import plain_control
from ..coding.columns import Column, Reading
from ..coding.outcomes.events import plain_event
from ..coding.reshaping import tidied
from ..limits import MAX_DRUGS, MAX_LEVELS
from ..names import match, plainly_named, quoted
from ..reading.table import Table
from . import vocabulary as words
from .covariates import Candidate, Kind, guess_covariates
from .profiles import Profile, combinations
from .rows import (
    find_frequency,
    find_id,
    find_population,
    find_total,
    find_visits,
    may_count_events,
)

type Test = Callable[[Profile], object]


@dataclass
class Draft:
    """Best guesses at a study. None stands for what could not be told."""

    outcome: str | None = None
    event: str | None = None
    total: str | None = None
    frequency: str | None = None
    treatment: str | None = None
    reference: str | None = None
    dose: str | None = None
    groups: str | None = None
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
        self.ask = self.draft.unsure.append

    def guess(self) -> Draft:
        draft, columns = self.draft, self.free.values()
        frequency = self.claim(find_frequency(columns))
        total = None if frequency else self.claim(find_total(columns))
        patient = None if total or frequency else self.claim(find_id(columns))
        treatment = self.treatment()
        dose = self.dose(treatment, total)
        groups = self.trial(treatment, dose, total) if dose else None
        visits = find_visits(columns, patient)
        outcome = self.outcome(total, visits)
        draft.outcome, draft.total, draft.frequency = map(_name, (outcome, total, frequency))
        draft.treatment, draft.dose, draft.groups = map(_name, (treatment, dose, groups))
        self.rows(patient, groups, outcome, visits)
        if outcome and total:
            draft.may_be_percent = outcome.mentions(words.PERCENT)
            if draft.may_be_percent:
                self.ask(f"Is {outcome.name!r} a percentage of {total.name!r}? Set `percent`.")
        elif outcome:
            self.event(outcome)
        if treatment:
            draft.reference = plain_control(treatment.names)
            if draft.reference is None and not dose:
                self.ask(f"Which of {quoted(treatment.names)} is the control arm?")
        elif not dose:
            self.ask("No column is plainly the treatment.")
        if dose:
            self.ask(f"What is the unit of {dose.name!r}, and is it the same for every drug?")

        draft.candidates = guess_covariates(
            columns,
            outcome,
            treatment,
            groups,
            has_dose=bool(dose),
            has_total=bool(total),
            has_counts=bool(total or frequency),
            filters=[*draft.where, *(visit.name for visit in visits)],
        )
        if draft.doubtful:
            self.ask(
                f"Not taken as covariates: {quoted(draft.doubtful, most=8)}. "
                "Turn on any that was known before randomisation."
            )
        if draft.covariates:
            self.ask("Check that every covariate was known before randomisation.")
        self.ask("Is the event harmful or wanted? `harmful` is never guessed.")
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

    def dose(self, treatment: Profile | None, total: Profile | None) -> Profile | None:
        """By its whole name or, in a table of arms, by a unit and being 0 on the control alone."""
        amounts = [
            p
            for p in self.free.values()
            if p.numbers is not None and p.count > 1 and not (p.numbers < 0).any()
        ]
        has_trials = any(p.is_called(words.TRIAL) and p.count > 1 for p in self.free.values())
        if treatment and not total and not has_trials:
            # Within one trial, a dose that adds to the arm may be what was taken, not assigned.
            amounts = [p for p in amounts if p.count <= 12 and _is_zero_on_control(p, treatment)]
            amounts = [p for p in amounts if not treatment.determines(p)]
        tests: list[Test] = [lambda p: p.words == "dose", _called(words.DOSE)]
        if treatment and total:
            tests.append(lambda p: p.says(words.DOSE.core) and _is_zero_on_control(p, treatment))
        return self.take("dose", tests, amounts)

    def trial(
        self, treatment: Profile | None, dose: Profile, total: Profile | None
    ) -> Profile | None:
        """By its whole name or, in a table of arms, by holding each arm once."""
        arm = [dose, treatment] if treatment else [dose]

        def holds_each_arm_once(profile: Profile) -> bool:
            rows = len(profile.codes)
            is_name = profile.numbers is None or profile.is_called(words.ID)
            return is_name and 1 < profile.count <= rows / 2 and combinations(profile, *arm) == rows

        tests = [
            _called(words.TRIAL),
            *([_called(words.PUBLICATION), holds_each_arm_once] if total else []),
        ]
        return self.take("trial", tests, self.free.values())

    def outcome(self, total: Profile | None, visits: list[Profile]) -> Profile | None:
        options = [
            p
            for p in self.free.values()
            if (may_count_events(p, total) if total else p.is_binary)
            and all(p is not visit for visit in visits)
            and not (p.is_called(words.TRAIT) or p.is_called(words.POPULATION) or p.is_earlier)
        ]
        tests = [_saying(pattern) for pattern in words.OUTCOME]
        if named := self.take("outcome", tests, options):
            return named
        if not options:
            self.ask("No column looks like a yes-or-no outcome, or a count of one.")
            return None
        self.ask(f"No name marks the outcome; {options[-1].name!r} is a guess from its values.")
        return self.claim(options[-1])

    def event(self, outcome: Profile) -> None:
        draft, names = self.draft, outcome.names
        if outcome.words == "cnsr":
            draft.event = match("0", names)
            self.ask(f"In {outcome.name!r}, as in any ADaM file, 0 is the event and 1 is censored.")
        elif outcome.is_ticked:
            draft.event = names[0]
        elif not outcome.says(r"cens\w*"):  # either way round is in use
            draft.event = plain_event(outcome.column, names) or plainly_named(
                names, ("yes", "y", "ja", "oui", "si")
            )
        if draft.event is None:
            self.ask(f"Which of {quoted(names)} in {outcome.name!r} is the event?")
        if outcome.is_ticked:
            draft.may_be_ticked = True
            self.ask(f"Does an empty cell in {outcome.name!r} mean no event? If so, set `blank`.")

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
