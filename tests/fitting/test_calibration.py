import numpy as np
import pytest

from benchmarks.calibration import KINDS, least_p_value, ranks
from benchmarks.coverage import covered
from benchmarks.simulated import dose_data, dose_study
from effectlens.fitting import sampler
from effectlens.fitting.density import log_density, parameters_at
from effectlens.fitting.hyperpriors import scales_from
from effectlens.fitting.nutpie_model import PARAMETERS, nutpie
from effectlens.fitting.runner import Job, running
from effectlens.fitting.target import dimensions, parameter_counts
from effectlens.model.dose_model import dose_model
from effectlens.studies.catalogue import open_study

REPLICATES = 40


@pytest.fixture
def runner(request):
    with running(request.node.name, 1, jobs=1) as runner:
        yield runner


@pytest.mark.parametrize("kind", KINDS)
def test_true_values_rank_uniformly(runner, kind):
    assert least_p_value(ranks(runner, kind, REPLICATES)) > 0.01


def test_a_jacobian_counted_twice_is_caught(runner, monkeypatch):
    def wrong(target):
        size, count = dimensions(target), len(target.hyperpriors.width)

        def density(point):
            value, gradient = log_density(target, point)
            scales, slopes, _ = scales_from(target.hyperpriors, point[:count], np.zeros(count))
            gradient[:count] += np.nan_to_num(slopes, posinf=0)
            return value + np.log(scales + 1e-300).sum(), gradient

        def expand(point):
            return {PARAMETERS: np.concatenate(parameters_at(target, point)[:2])}

        shape = (sum(parameter_counts(target)),)
        return nutpie.compiled_pyfunc.from_pyfunc(
            size, lambda: density, lambda *_: expand, [np.dtype(float)], [shape], [PARAMETERS]
        )

    monkeypatch.setattr(sampler, "nutpie_model", wrong)
    assert least_p_value(ranks(runner, "interaction", REPLICATES)) < 0.01


def test_bands_cover_true_dose_curves_at_about_their_stated_rate(runner):
    effort = sampler.Effort(chains=2, draws=300, tune=100)
    trials = [open_study(dose_study(), dose_data(12, seed)) for seed in range(REPLICATES)]
    jobs = {n: Job(dose_model(trial, 1), trial, (effort,), n) for n, trial in enumerate(trials)}
    hits = np.mean([covered(fit) for fit in runner.fit("", jobs).values()])
    assert 0.88 <= hits < 1
