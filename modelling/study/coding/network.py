"""Arms in several trials or centres: which of them hold a randomised comparison."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Mask
from ..limits import MAX_ARMS, SMALLEST_COUNT
from ..names import counted, quoted
from ..spec import Study, Treatment
from .arms import found_arms, listed_arms, plain_control, settle_arms
from .cells import named_columns
from .columns import Levels, Reading
from .groups import linked, says_trial


@dataclass(frozen=True)
class Network:
    """Every row's trial or centre. The study says which of the two they are."""

    reading: Reading
    study: Study
    groups: Levels
    patients: Floats
    """Per row; 0 where it will not be fitted."""

    def code_arms(self, treatment: Treatment) -> tuple[Treatment, Levels | None]:
        """As for one trial, but an unlisted arm is no problem until its trial is kept."""
        column = self.reading.column(treatment.names[0])
        found = found_arms(column, treatment, MAX_ARMS) if column else None
        if not (column and found):
            return treatment, None
        arms = found.ordered(tuple(dict.fromkeys((*treatment.levels, *found.names))))
        return settle_arms(column, treatment, arms, self._control)

    def comparable(self, arms: Levels) -> Mask:
        """The rows to keep. Centres all stay; a trial needs two arms, and more than a few patients."""
        counts, keep = self._counts(arms), self.patients > 0
        self._check_clusters(counts)
        if self.study.has_centres:
            return keep
        sizes, compares = counts.sum(axis=1), (counts > 0).sum(axis=1) > 1
        is_small = self._is_small(counts)
        if is_small.any():
            self.reading.notes.append(
                f"Left out, with under {SMALLEST_COUNT} patients, whom the fit would describe: "
                f"{counted(int(is_small.sum()), 'trial')}."
            )
        rows = np.bincount(self.groups.codes, minlength=len(sizes))
        is_nameable = self.study.outcome.is_aggregate | (rows >= SMALLEST_COUNT)
        for reason, which in (
            ("no outcome in any arm", (sizes == 0) & is_nameable),
            ("one arm and so no comparison of its own", (sizes > 0) & ~compares & ~is_small),
        ):
            if which.any():
                names = quoted(np.array(self.groups.names)[which], most=20)
                self.reading.notes.append(f"Left out, with {reason}: {names}.")
        return np.asarray(keep & (compares & ~is_small)[self.groups.codes])

    def connected(self, arms: Levels, keep: Mask) -> tuple[Mask, tuple[str, ...]]:
        """The rows to keep, and the arms that no chain of trials compares with the reference."""
        group, arm = np.nonzero(replace(self, patients=self.patients * keep)._counts(arms))
        is_linked = linked(group, arm[:, None] == np.arange(len(arms.names)), arm == 0)
        if not is_linked[1:].any():
            self.reading.problems.append(
                f"no trial compares {arms.names[0]!r} with another arm. Name another `reference` "
                "under [treatment], or check the column under [groups]"
            )
            return keep, ()
        apart = tuple(name for name, ok in zip(arms.names, is_linked, strict=True) if not ok)
        if apart:
            self.reading.notes.append(
                "Left out, with their trials, since no chain of trials compares them with "
                f"{arms.names[0]!r}: {quoted(apart, most=20)}."
            )
        return keep & is_linked[arms.codes], apart

    def check_listed(self, written: Treatment, arms: Levels, keep: Mask) -> None:
        """Complain of arms that will be fitted although the study's `levels` lack them."""
        for column in named_columns(self.reading.among(keep), [written.column]):
            listed_arms(column, written, arms.among(keep))

    def _counts(self, arms: Levels) -> Floats:
        """Patients, by group and arm."""
        counts, known = np.zeros((len(self.groups.names), len(arms.names))), arms.codes >= 0
        np.add.at(counts, (self.groups.codes[known], arms.codes[known]), self.patients[known])
        return counts

    def _is_small(self, counts: Floats) -> Mask:
        sizes = counts.sum(axis=1)
        return np.asarray(
            (sizes > 0) & (sizes < SMALLEST_COUNT) & (not self.study.outcome.is_aggregate)
        )

    def _control(self, arms: Levels) -> str:
        """Of the arms that are compared with another: a plain control, or the one in most trials."""
        counts = self._counts(arms)
        trials = (counts[((counts > 0).sum(axis=1) > 1) & ~self._is_small(counts)] > 0).sum(axis=0)
        compared = tuple(name for name, count in zip(arms.names, trials, strict=True) if count)
        if self.study.has_centres:
            return plain_control(arms.names) or arms.names[0]
        return plain_control(compared) or arms.names[trials.argmax()]

    def _check_clusters(self, counts: Floats) -> None:
        """Complain if far fewer groups have two arms than randomising their patients would give."""
        assert self.study.groups
        column = named_columns(self.reading, [self.study.groups.column])[0]
        sizes, mixed = counts.sum(axis=1), ((counts > 0).sum(axis=1) > 1).sum()
        shares = counts.sum(axis=0) / max(sizes.sum(), 1)
        expected = (1 - (shares ** sizes[sizes > 0, None]).sum(axis=1)).sum()
        are_trials = not self.study.has_centres and (
            says_trial(column) or self.study.outcome.is_aggregate
        )
        if not mixed or (2 * mixed + 1 < expected and not are_trials):
            column.complain(
                f"{'few' if mixed else 'none'} of its {self.study.group_word}s have two arms, as "
                "in a cluster-randomised trial. That is not modelled, since arms are compared "
                "within each. If patients were randomised one by one, check `column` under [groups]"
            )


def without_arms(
    reading: Reading, written: Treatment, resolved: Treatment, apart: tuple[str, ...]
) -> Treatment:
    """The treatment with no mention of the arms `apart`. The study may not ask about one."""
    assert resolved.compare
    if resolved.columns:
        reading.problems.append(
            f"no chain of trials compares {quoted(apart)} with {resolved.reference!r}, and a "
            "factorial analysis needs every combination. Name one `column` under [treatment]"
        )
    elif written.compare and (asked := [arm for arm in resolved.compare if arm in apart]):
        reading.problems.append(
            f"treatment.compare: no chain of trials compares {quoted(asked)} with the reference "
            f"{resolved.reference!r}. Compare other arms, or name another `reference`"
        )
    levels = tuple(arm for arm in resolved.levels if arm not in apart)
    update = {
        "levels": levels,
        "labels": {arm: label for arm, label in resolved.labels.items() if arm in levels},
        "compare": resolved.compare if written.compare else (levels[1], levels[0]),
    }
    return resolved.model_copy(update=update)
