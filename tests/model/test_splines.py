from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.disclosure import merged_bins, weighted_quantiles
from effectlens.model.bases import Curve, Linear
from effectlens.model.splines import thin_plate, with_knots
from effectlens.study.trial import Rows

LINE = Curve(name="a", drugs=(0,), scale=10, degree=1, knots=(), boundary=40, largest=40)
STANDARD = Linear(covariate="x", names=("x",), centre=0, scale=1)


def cox_de_boor(x, knots, index, degree):
    if degree == 0:
        return float(knots[index] <= x < knots[index + 1])
    total = 0
    if width := knots[index + degree] - knots[index]:
        total += (x - knots[index]) / width * cox_de_boor(x, knots, index, degree - 1)
    if width := knots[index + degree + 1] - knots[index + 1]:
        total += (
            (knots[index + degree + 1] - x) / width * cox_de_boor(x, knots, index + 1, degree - 1)
        )
    return total


def at(basis, values):
    return basis.columns(Rows.of(len(values), {"x": np.asarray(values, float)}))


def test_a_dose_curve_is_the_dose_then_the_later_b_splines():
    doses = np.array([2.0, 5, 10, 20, 30, 40])
    curve = with_knots(LINE, doses, np.ones(6), 1)
    knots = [0] * 4 + [15] + [40] * 4
    expected = [[x / 10, *(cox_de_boor(x, knots, n, 3) for n in (2, 3, 4))] for x in (0, 3, 15, 39)]
    np.testing.assert_allclose(curve.at(np.array([0.0, 3, 15, 39])), expected, atol=1e-12)


def test_a_dose_curve_goes_on_straight_beyond_its_data():
    curve = with_knots(LINE, np.array([2.0, 5, 10, 20, 40]), np.ones(5), 1)
    np.testing.assert_allclose(
        np.diff(curve.at(np.array([40.0, 60, 80])), 2, axis=0), 0, atol=1e-12
    )


@given(st.lists(st.sampled_from([1, 2, 5, 10, 20, 30, 40]), min_size=1), st.integers(0, 6))
def test_a_curve_has_no_more_columns_than_doses_and_its_knots_lie_inside(doses, knots):
    line = LINE.model_copy(update={"boundary": max(doses), "largest": max(doses)})
    curve = with_knots(line, np.array(doses, float), np.ones(len(doses)), knots)
    assert curve.width <= len(set(doses))
    assert np.all(np.diff([0, *curve.knots, max(doses)]) > 0)
    assert not curve.at(np.zeros(1)).any()


@given(st.lists(st.tuples(st.integers(-50, 50), st.integers(1, 9)), min_size=1), st.floats(0, 1))
def test_counts_give_the_quantiles_of_their_patients(pairs, level):
    values, counts = np.array(pairs).T
    found = weighted_quantiles(values * 1.0, counts * 1.0, np.array([level]))
    assert found[0] == pytest.approx(np.quantile(np.repeat(values, counts), level), abs=1e-9)


def test_a_smooth_is_centred_has_its_stated_size_and_is_straight_beyond_the_data():
    values = np.random.default_rng(0).normal(size=2000)
    basis = thin_plate(STANDARD, values, np.ones(2000), 0.3)
    columns = at(basis, values.clip(*np.sort(values)[[4, -5]]))  # The extremes leave no mark.
    assert columns.shape[1] == 8
    np.testing.assert_allclose(columns.mean(axis=0), 0, atol=1e-9)
    assert np.sqrt((columns**2).sum(axis=1).mean()) == pytest.approx(0.3)
    np.testing.assert_allclose(np.diff(at(basis, [5, 6, 7]), 2, axis=0), 0, atol=1e-9)
    assert not set(basis.knots) & set(values)


def test_a_smooths_coefficients_penalise_curvature_alike():
    basis = thin_plate(STANDARD, np.random.default_rng(0).normal(size=2000), np.ones(2000), 0.3)
    bends = np.diff(at(basis, np.linspace(-5, 5, 4001)), 2, axis=0)
    energy = bends.T @ bends
    np.testing.assert_allclose(energy / energy[0, 0], np.eye(8), atol=1e-3)


@given(st.lists(st.integers(0, 12), min_size=1))
def test_merged_bins_hold_five_or_everyone(counts):
    merged = np.bincount(merged_bins(np.array(counts, float)[:, None]), counts)
    assert merged.min() >= 5 or len(merged) == 1


def from_r(name):
    return np.loadtxt(Path(__file__).parent / "from_r" / name, delimiter=",", skiprows=1)


def test_a_dose_curves_columns_are_those_of_rs_bs():
    table, curve = from_r("b_spline.csv"), LINE.model_copy(update={"degree": 3, "knots": (8, 20)})
    np.testing.assert_allclose(curve.at(table[:, 0])[:, 1:], table[:, 2:], atol=1e-12)


def test_a_smooth_spans_the_same_curves_as_mgcvs():
    x, y, fitted = from_r("thin_plate.csv").T
    basis = thin_plate(STANDARD, x, np.full(len(x), 5.0), 0.3)
    design = np.column_stack([np.ones(len(x)), x, at(basis, x)])
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, y)[0], fitted, atol=1e-7)
