"""Fits through PyMC's own interface."""

import _thread
import signal
from dataclasses import replace

import numpy as np
import nutpie
import pytest

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.fitting.sampling import runner
from effectlens.fitting.sampling.sampler import Effort, Watcher, sample
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import arms_model
from effectlens.study.study_file import study_to_toml
from effectlens.views.pages import panels_of
from tests.support.simulated import (
    arms_data,
    arms_study,
    dose_data,
    dose_study,
    outcome_of,
    outcomes_data,
)


@pytest.fixture
def study(tmp_path):
    arms_data(300).to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "study.toml").write_text(study_to_toml(arms_study(data="trial.csv", covariates={})))
    return tmp_path / "study.toml"


def example(name):
    if name == "dose":
        trial = open_study(
            dose_study(
                {"between_trials": "correlated"}, groups={"column": "trial", "intercepts": "pooled"}
            ),
            dose_data(6),
        )
        return dose_model(trial, 0), trial
    trial = open_study(arms_study(outcome=outcome_of(name)), outcomes_data(120))
    return arms_model(trial, ["stage"], ordinal=("stage",) * (name == "count")), trial


@pytest.mark.parametrize("name", ["time", "continuous", "ordinal", "count", "dose"])
def test_both_samplers_give_the_same_posterior(name):
    fast, slow = (sample(*example(name), 1, Watcher(), sampler=x) for x in ("fast", "pymc"))
    assert not slow.diagnostics.problems
    assert {k: v.shape for k, v in slow.stats.items()} == {
        k: v.shape for k, v in fast.stats.items()
    }
    for variable in fast.draws:
        ours, theirs = (
            np.quantile(x.pooled(variable), [0.25, 0.5, 0.75], axis=1) for x in (fast, slow)
        )
        assert np.all(np.abs(ours - theirs) < 0.2 * fast.pooled(variable).std(axis=1))


def test_the_command_writes_an_ordinary_fit_that_names_pymc(study, command):
    out = study.with_name("fit.nc")
    assert command("fit", study, "--out", out, "--quick", "--sampler", "pymc")[0] == 0
    slow, fast = effectlens.load(out), effectlens.fit(study, quick=True)
    assert "pymc" in slow.record.versions and "pymc" not in fast.record.versions
    assert "(PyMC with nutpie)" in panels_of(slow, "evidence", {})["methods"].text[0]
    ours, theirs = fast.summary(), slow.summary()
    assert ((ours["median"] - theirs["median"]).abs() / ours["sd"]).between(1e-9, 0.15).all()


def test_an_unknown_sampler_is_refused(study):
    with pytest.raises(effectlens.EffectLensError, match="sampler 'stan'"):
        effectlens.fit(study, sampler="stan")


@pytest.mark.parametrize("after", [1, 1100])
def test_an_interrupted_run_is_not_saved(study, after, monkeypatch, request):
    """Ctrl-C comes in the warm-up, or once there are some draws."""
    monkeypatch.setenv("EFFECTLENS_CACHE", str(study.parent / "cache"))
    before = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    proceed, waiting = nutpie.sample, [True]

    def press(chains):
        if waiting and chains[0].finished_draws >= after:
            waiting.clear()
            _thread.interrupt_main()

    def interrupted(model, **options):
        return proceed(model, **options | {"progress_callback": press, "progress_rate": 1})

    monkeypatch.setattr(nutpie, "sample", interrupted)
    monkeypatch.setattr(
        runner,
        "_sample",
        lambda job, *rest, run=runner._sample: run(
            replace(job, attempts=(Effort(draws=10_000),)), *rest
        ),
    )
    with pytest.raises(KeyboardInterrupt):
        effectlens.fit(study, out=study.with_name("fit.nc"), sampler="pymc", jobs=1)
    assert not waiting and not list(study.parent.rglob("*.nc"))
