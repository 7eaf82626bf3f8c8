"""Whether predicted risks, means or rates match what happened, and tell patients apart."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...arrays import Codes, Floats
from ...disclosure import merged_bins, quantile_bins
from ...families.endpoint import Endpoint
from ...families.measures import Measure
from ...study.response import Response
from ..concordance import concordance_and_error
from .findings import Estimated, Finding, Part, Z, checked
from .observations import Observed
from .predictions import Predicted
from .regression import departure, link_for

_SLIGHT, _VAGUE = 0.1, 0.35
"""Misses on the link's scale, or in a slope: about a tenth of a risk, and about a third."""
_BAND_PATIENTS, _MOST_BANDS = 100, 10
_BEND_REACH = 2.5
_SHARE = Measure("share", "", lambda *_: np.zeros(0), "share")


def bands_of(values: Floats, classes: Floats, count: int) -> Codes:
    """About equal bands of `values`, merged until each holds several patients of every class."""
    codes = quantile_bins(values, np.ones(len(values)), count)
    return merged_bins(np.column_stack([np.bincount(codes, each) for each in classes.T]))[codes]


def _within_reach(found: Finding, error: float, measure: Measure) -> Finding:
    """With its interval taken on the link's scale, so that it holds only possible values."""
    link = link_for(measure)
    centre = link.apply(np.array([found.observed]))
    lower, upper = link.undo(centre + np.array([-Z, Z]) * error / link.gradient(link.undo(centre)))
    return replace(found, lower=float(lower), upper=float(upper))


def _level(part: Part, predicted: Floats, observed: Observed, measure: Measure) -> Finding:
    mean, expected = observed.mean(), float(np.average(predicted, weights=observed.weights))
    return _within_reach(mean.finding(part, "level", len(predicted), expected), mean.error, measure)


def overall(predicted: Predicted, observed: Observed, level: Measure) -> Iterator[Finding]:
    """Observed beside expected, their ratio where that means something, and the intercept."""
    count, link = len(predicted.mean), link_for(level)
    yield (found := _level("overall", predicted.mean, observed, level))
    if level.reach[0] == 0 and (expected := found.expected):
        ends = {key: getattr(found, key) / expected for key in ("observed", "lower", "upper")}
        yield replace(found, measure="ratio", expected=1.0, **ends)
    if fitted := departure(np.ones((count, 1)), predicted.mean, observed, link):
        yield checked(
            fitted[0].finding("overall", "intercept", count, 0.0),
            predicted.error(fitted[1]),
            slight=_SLIGHT * link.unit,
            vague=_VAGUE * link.unit,
        )


def shape(predicted: Predicted, observed: Observed, level: Measure) -> Iterator[Finding]:
    """The calibration slope, and the bend: the coefficient of the squared standardised prediction."""
    count, link = len(predicted.mean), link_for(level)
    linked = link.apply(predicted.mean)
    if not np.ptp(linked):
        return
    centred = linked - linked.mean()
    squared = np.clip(centred / centred.std(), -_BEND_REACH, _BEND_REACH) ** 2
    design = np.column_stack([np.ones(count), centred, squared])
    for measure, columns, ideal, unit in (("slope", 2, 1.0, 1.0), ("bend", 3, 0.0, link.unit)):
        if fitted := departure(design[:, :columns], predicted.mean, observed, link):
            (value, error), loadings = fitted
            found = Estimated(ideal + value, error).finding("overall", measure, count, ideal)
            yield checked(
                found, predicted.error(loadings), slight=_SLIGHT * unit, vague=_VAGUE * unit
            )


def discrimination(predicted: Floats, endpoint: Endpoint, response: Response) -> Iterator[Finding]:
    if found := concordance_and_error(predicted, endpoint, response):
        finding = Estimated(*found).finding("overall", "c_index", len(predicted))
        yield _within_reach(finding, found[1], _SHARE)


def by_band(predicted: Floats, observed: Observed, level: Measure) -> Iterator[Finding]:
    count = int(np.clip(len(predicted) // _BAND_PATIENTS, 3, _MOST_BANDS))
    bands = bands_of(predicted, observed.classes, count)
    for band in range(bands.max() + 1):
        found = _level("calibration", predicted[bands == band], observed.take(bands == band), level)
        yield replace(found, band=band + 1)
