import numba
import numpy as np
import pytest

from benchmarks import family_coverage
from benchmarks.calibration import KINDS, least_p_value, ranks
from benchmarks.coverage import SHAPES, coverage
from benchmarks.modification import followed
from effectlens.fitting.kernels.hyperpriors import scales_from
from effectlens.fitting.kernels.native import NativeTarget
from effectlens.fitting.sampling import sampler
from effectlens.fitting.sampling.nutpie_model import PARAMETERS, nutpie
from effectlens.fitting.sampling.runner import Runner, running
from effectlens.fitting.sampling.target import dimensions, parameter_counts

REPLICATES = 40


@pytest.fixture
def runner(request, monkeypatch):
    """It keeps no finished replicate for a restart, since saving one takes as long as fitting it."""
    monkeypatch.setattr(Runner, "_save", lambda *_: None)
    with running(request.node.name, 1, jobs=1) as runner:
        yield runner


@pytest.mark.parametrize("kind", KINDS)
def test_true_values_rank_uniformly(runner, kind):
    assert least_p_value(ranks(runner, kind, REPLICATES)) > 0.01


def test_a_jacobian_counted_twice_is_caught(runner, monkeypatch):
    compiled_scales = numba.njit(lambda priors, point, out: scales_from(priors, point, out))

    def wrong(target):
        size, count = dimensions(target), len(target.geometry.hyperpriors.width)
        native, shape = NativeTarget(target), (sum(parameter_counts(target)),)

        def density(point):
            value, gradient = native.log_density(point)
            scales, slopes, _ = compiled_scales(
                target.geometry.hyperpriors, point[:count], np.zeros(count)
            )
            gradient[:count] += np.nan_to_num(slopes, posinf=0)
            return value + np.log(scales + 1e-300).sum(), gradient

        def expand(point):
            return {PARAMETERS: native.parameters(point, *shape)}

        return nutpie.compiled_pyfunc.from_pyfunc(
            size, lambda: density, lambda *_: expand, [np.dtype(float)], [shape], [PARAMETERS]
        )

    monkeypatch.setattr(sampler, "nutpie_model", wrong)
    assert least_p_value(ranks(runner, "interaction", REPLICATES // 2)) < 0.01


@pytest.mark.parametrize("trials", [1, 12])
def test_bands_cover_true_dose_curves_of_every_shape(runner, trials):
    found = np.array([coverage(runner, shape, trials, 10) for shape in SHAPES])
    assert 0.93 <= found.mean() < 1 and found.mean(axis=1).min() >= 0.8


def test_intervals_cover_where_a_familys_simplest_form_is_wrong():
    found = [family_coverage.coverage(name, 20).mean() for name in family_coverage.SCENARIOS]
    assert np.mean(found) >= 0.9


def test_the_default_answer_follows_a_planted_interaction_and_not_noise(runner):
    planted, none = ([followed(runner, 400, n, errors) for n in range(8)] for errors in (4, 0))
    assert np.mean(planted, axis=0).min() >= 0.75 and not np.any(none)
