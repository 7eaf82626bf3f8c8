"""Curves in words."""

import numpy as np
import pytest

from effectlens.views.shapes import describe_shape

X = np.linspace(0, 100, 101)


@pytest.mark.parametrize(
    ("y", "phrase"),
    [
        (X / 10, "rises from 0.0 to 10.0"),
        (5 - X / 10 + np.sin(X) / 5, "falls from 5.0 to -5.1"),
        (4 - ((X - 40) / 30) ** 2, "rises to 4.0 near 40, then falls to 0.0"),
        (np.minimum(X, 10), "rises from 0.0 to 10.0, levelling off near 10"),
        (
            np.interp(X, [0, 20, 70, 100], [1, -2, 6, 3]),
            "falls to -2.0 near 20, then rises to 6.0 near 70, then falls to 3.0",
        ),
        (8 + X / 1000, "stays near 8.1"),
        (0 * X, "stays near 0.0"),
        (np.where(X > 50, np.nan, X), "rises from 0.0 to 50.0"),
        (np.nan * X, "is not estimated"),
    ],
)
def test_a_curve_is_described_by_its_shape(y, phrase):
    assert describe_shape(X, y, "{:g}".format, "{:.1f}".format) == phrase
