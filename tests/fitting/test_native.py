import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from effectlens.examples.catalogue import open_study
from effectlens.fitting.kernels import lookup, native
from effectlens.fitting.kernels.families.shared import quick_exp, quick_log1p
from effectlens.fitting.sampling import runner
from effectlens.fitting.sampling.sampler import Effort, Watcher, run_nuts
from effectlens.fitting.sampling.target import build_target
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import arms_model
from tests.support.simulated import arms_trial, dose_data, dose_study


def test_chains_that_share_a_target_draw_the_same_on_any_number_of_cores():
    trial = open_study(dose_study(), dose_data(8))
    target, effort = build_target(dose_model(trial, 1), trial), Effort(draws=50, tune=50, thin=2)
    alone, together = (run_nuts(target, effort, 1, Watcher(cores)) for cores in (1, 4))
    np.testing.assert_equal(alone, together)
    assert alone[0]["beta"].shape[:2] == alone[1]["lp"].shape == (4, 50)


def test_the_sampler_loads_without_arviz_and_leaves_it_whole_for_others():
    script = """
import sys
from effectlens.fitting.sampling.nutpie_model import nutpie
assert "arviz" not in sys.modules and "arviz_stats" not in sys.modules
assert "xarray" not in sys.modules
import arviz, xarray
assert sys.modules["nutpie.sample"].xr.DataTree is xarray.DataTree
assert sys.modules["nutpie.sample"].arviz.from_dict is arviz.from_dict
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_vectorised_exp_and_log_match_numpys():
    both = numba.njit(lambda x: (quick_exp(x), quick_log1p(np.exp(x))))
    values = np.random.default_rng(0).uniform(-40, 40, 2000)
    exps, logs = np.transpose([both(value) for value in values])
    np.testing.assert_allclose(exps, np.exp(values), rtol=1e-13)
    np.testing.assert_allclose(logs, np.log1p(np.exp(values)), rtol=1e-14)


def test_huge_tables_in_single_precision_give_the_same_likelihood(monkeypatch):
    trial = arms_trial(2000)
    model = arms_model(trial, interact=True)
    beta, gradients = np.random.default_rng(0).normal(0, 0.3, model.size), np.zeros((2, model.size))
    exact = build_target(model, trial).likelihood(beta, gradients[0])
    monkeypatch.setattr(lookup, "_CACHED_VALUES", 0)
    rounded = build_target(model, trial).likelihood(beta, gradients[1])
    assert 0 < abs(rounded - exact) < 1e-3
    np.testing.assert_allclose(*gradients, atol=1e-3)


@pytest.mark.parametrize("hits", [0, 1])
def test_only_a_new_machine_has_to_compile(monkeypatch, hits):
    monkeypatch.setattr(native, "compiled_reverse", cache(lambda: None))
    monkeypatch.setattr(native, "_entry_points", lambda: [SimpleNamespace(cache_hits=hits)])
    assert native.is_compiled() == bool(hits)
    native.compiled_reverse()
    assert native.is_compiled()


@pytest.mark.parametrize("is_new", [False, True])
def test_a_new_machine_says_that_it_compiles_and_starts_a_second_process(monkeypatch, is_new):
    trial, steps = arms_trial(100), []
    monkeypatch.setattr(native, "_compiling", [])
    monkeypatch.setattr(runner, "is_compiled", lambda: not is_new)
    monkeypatch.setattr(runner, "compile_side_by_side", native.compile_side_by_side.__wrapped__)
    with runner.running("new", 1, jobs=2, progress=lambda step, _: steps.append(step)) as running:
        running.fit("Sampling", {0: runner.Run(arms_model(trial), trial)})
    assert steps[0].startswith("Compiling") == is_new
    assert [process.wait() for process in native._compiling] == [0] * is_new
