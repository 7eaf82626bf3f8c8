"""Scoring a list of patients in bounded memory."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..arrays import Floats
from ..defaults import PATIENT_INTERVAL
from ..errors import EffectLensError, unknown
from ..memory import reuse_freed_arrays
from ..model.stored_fit import StoredFit
from ..study.coding.patients import code_patients, headings
from ..study.reading.opening import read_table
from ..study.trial import Rows
from .contrasts import Pair, find_pair, under_each
from .estimates import STATISTICS, check_interval, summarise
from .limits import allowed_range
from .losses import loss_warnings, losses
from .net_benefit import NET_BENEFIT, askable, net_benefit
from .network import network_warnings
from .other_factors import pairs_by_patient
from .prior_conflicts import prior_warnings
from .query import parse_query
from .resemblance import outside_trial, unusual_in
from .template import IDENTIFIER, SHEET_ROW, UNUSUAL
from .trials import find_trial, trial_phrase

_BATCH_PATIENTS = 2048
_CHUNK_PATIENTS = 256


class Scoring:
    """Checks everything at once; iterating then gives tidy rows, a batch of patients at a time.

    The columns are `row`, which counts patients from 1; `measure` and its statistics; any that
    are carried through; `sheet_row`, as the file and its errors number the patient; and `unusual`,
    which says how they are unlike the trial's patients, or is empty.
    """

    def __init__(
        self,
        fit: StoredFit,
        patients: Path | str | pd.DataFrame,
        *,
        compare: tuple[str, str] | None = None,
        prob: Sequence[str] = (),
        model: str | None = None,
        interval: float = PATIENT_INTERVAL,
        keep: Sequence[str] = (),
        control_risk: float | None = None,
        weights: Sequence[float] | None = None,
        at: float | str | None = None,
        trial: str | None = None,
    ) -> None:
        check_interval(interval)
        self._fit, self._pair, self._posterior = fit, find_pair(fit, compare), fit.posterior(model)
        self._interval, self._control_risk, self._weights = interval, control_risk, weights
        self._trial = find_trial(fit, trial)
        self._endpoint = endpoint = fit.endpoint(at)
        measures = [*endpoint.measures, *([] if weights is None else [NET_BENEFIT])]
        self._queries = [parse_query(text, askable(fit, endpoint)) for text in prob]
        self._needs_net = weights is not None or any(NET_BENEFIT in q.casefold() for q in prob)
        self._measures, self._labels = measures, [*measures, *prob]

        accepted = [heading for each in headings(fit.study).values() for heading in each]
        table = read_table(patients, expect=[*accepted, IDENTIFIER, *keep])
        self._place, self._lines = table.place, table.lines
        gapped = [name for name, seen in fit.summaries.covariates.items() if seen.has_missing]
        numeric = [name for name, each in fit.study.covariates.items() if each.is_numeric]
        allowed = {name: allowed_range(fit, name) for name in numeric}
        self._rows = code_patients(fit.study, table, gapped, allowed)
        self._pairs, given = pairs_by_patient(fit, table, self._pair)
        self._kept = {}
        for name in (*table.find(IDENTIFIER), *keep):
            if not (found := table.find(name)):
                raise EffectLensError(
                    f"{table.source}: {unknown('column', name, table.frame.columns)}"
                )
            if found[0] in ("row", "measure", *STATISTICS, SHEET_ROW, UNUSUAL):
                raise EffectLensError(
                    f"Cannot carry {name!r} through: the result has such a column."
                )
            self._kept[found[0]] = table.frame[found[0]].array
        self.notes = [*table.notes, *given, *self._range_notes(), *losses(fit, self._pair)]
        self.notes += loss_warnings(fit, self._pair) + prior_warnings(
            fit, model or fit.record.default_model
        )
        self.notes += network_warnings(fit)
        treated, control = (fit.study.arm_label(fit.record.arms[arm]) for arm in self._pair)
        where = trial_phrase(fit, self._trial)
        self.description = (
            f"{treated} against {control}{f' in {where}' if where else ''}, under the "
            f"{model or fit.record.default_model} model.{endpoint.description}"
        )
        self.is_long = len(self) > _BATCH_PATIENTS
        if self.is_long:
            self._posterior = replace(self._posterior, precision=np.float32)
        self._score(0, 1)  # So that a bad option is refused before any output.

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        each = len(self._labels)
        reuse_freed_arrays()
        with ThreadPoolExecutor(os.cpu_count()) as pool, threadpool_limits(1):

            def begin(start: int) -> Iterator[Floats]:
                stop = min(start + _BATCH_PATIENTS, len(self))
                return pool.map(self._score, range(start, stop, _CHUNK_PATIENTS))

            under_way = begin(0)
            for start in range(0, len(self), _BATCH_PATIENTS):
                # The next batch is scored while the caller writes this one.
                chunks, under_way = under_way, begin(start + _BATCH_PATIENTS)
                scores = np.concatenate(list(chunks))
                stop = start + len(scores)
                patients = np.repeat(np.arange(start, stop), each)
                unusual = unusual_in(self._fit, self._rows.take(slice(start, stop)))
                yield pd.DataFrame(
                    {"row": patients + 1, "measure": self._labels * (stop - start)}
                    | dict(zip(STATISTICS, scores.reshape(len(patients), -1).T, strict=True))
                    | {name: values[patients] for name, values in self._kept.items()}
                    | {SHEET_ROW: self._lines[patients]}
                    | {UNUSUAL: [reason for reason in unusual for _ in range(each)]}
                )

    def _score(self, start: int, count: int = _CHUNK_PATIENTS) -> Floats:
        chunk = slice(start, start + count)
        rows, pairs = self._rows.take(chunk), self._pairs[chunk]
        scores = np.empty((len(rows), len(self._labels), len(STATISTICS)))
        for treated, control in set(map(tuple, pairs.tolist())):
            alike = pairs[:, 0] == treated
            scores[alike] = self._score_alike(rows.take(alike), (treated, control))
        return scores

    def _score_alike(self, rows: Rows, pair: Pair) -> Floats:
        treated, control = self._endpoint.anchored(
            under_each(self._posterior, rows, pair, self._trial), self._control_risk
        )
        if self.is_long:
            treated, control = treated.in_single_precision(), control.in_single_precision()
        draws = self._endpoint.compare((treated, control))
        if self._needs_net:
            draws[NET_BENEFIT] = net_benefit(
                self._fit, draws, rows, pair, self._weights, self._trial
            )
        scores = np.full((len(rows), len(self._labels), len(STATISTICS)), np.nan)
        for position, measure in enumerate(self._measures):
            scores[:, position] = summarise(draws[measure], self._interval)
        for position, query in enumerate(self._queries, len(self._measures)):
            scores[:, position, 0] = query(draws).mean(axis=1)
        return scores

    def _range_notes(self) -> Iterator[str]:
        for name, outside in outside_trial(self._fit, self._rows).items():
            if len(rows := self._lines[outside]):
                seen = self._fit.summaries.covariates[name]
                yield (
                    f"{self._fit.study.covariate_label(name)} is outside the trial's usual range, "
                    f"{seen.low:g} to {seen.high:g}, for {len(rows):,} of {len(self):,} patients "
                    f"(first: {self._place} {rows[0]})."
                )
