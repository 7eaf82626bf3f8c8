"""Fits that fail, are interrupted or lose a worker."""

import os
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import effectlens
from effectlens.fitting.sampling import runner, sampler
from effectlens.model.ladder import arms_model
from effectlens.study.study_file import study_to_toml
from tests.support.simulated import arms_data, arms_study, arms_trial

HOPELESS = sampler.Effort(draws=20, tune=20)
OLD_FIT = (Path(__file__).parents[1] / "formats/v1/dose.nc").read_bytes()


@pytest.fixture
def study(tmp_path):
    arms_data(1500).to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "study.toml").write_text(study_to_toml(arms_study(data="trial.csv")))
    return tmp_path / "study.toml"


def test_a_failed_run_is_retried_with_more_care():
    trial = arms_trial(200)
    found = sampler.sample(
        arms_model(trial), trial, 1, sampler.Watcher(), (HOPELESS, *sampler.ATTEMPTS[1:])
    )
    assert (found.diagnostics.attempts, found.diagnostics.draws, found.diagnostics.problems) == (
        2,
        4000,
        [],
    )


def test_a_fit_that_still_fails_says_so_everywhere_and_replaces_nothing(
    study, command, monkeypatch
):
    monkeypatch.setattr(
        runner,
        "_sample",
        lambda job, *rest, run=runner._sample: run(replace(job, attempts=(HOPELESS,)), *rest),
    )
    (out := study.with_name("fit.nc")).write_bytes(OLD_FIT)
    status, _, message = command("fit", study, "--out", out, "--quick")
    assert status == 1 and "not to be trusted" in message and out.read_bytes() == OLD_FIT
    failed = study.with_name("fit.untrusted.nc")
    assert command("check", failed)[0] == 1
    assert "not to be trusted" in command("predict", failed, study.with_name("trial.csv"))[2]
    command("report", failed, "--out", study.with_name("report.html"))
    assert "not to be trusted" in study.with_name("report.html").read_text()
    with pytest.warns(UserWarning, match="not to be trusted"):
        effectlens.load(failed)


KILLED_AT = """
import importlib, os, signal, sys, time
from effectlens import cli

place, name = sys.argv.pop(1).rsplit(".", 1)
kill, module = signal.Signals[sys.argv.pop(1)], importlib.import_module(place)
proceed = getattr(module, name)

def killed(*arguments):
    setattr(module, name, proceed)
    os.kill(os.getpid(), kill)
    time.sleep(0.2)
    return proceed(*arguments)

setattr(module, name, killed)
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
cli.main()
"""


@pytest.mark.parametrize(
    ("stage", "kill"),
    [
        ("effectlens.examples.catalogue.build_trial", "SIGINT"),
        ("effectlens.fitting.sampling.sampler._wait", "SIGINT"),
        ("effectlens.fitting.sampling.sampler._wait", "SIGKILL"),
        ("os.fsync", "SIGKILL"),
        ("os.fsync", "SIGTERM"),
        ("effectlens.fitting.comparing.cross_validation.pointwise", "SIGHUP"),
        ("effectlens.fitting.summaries.population.quantile_bins", "SIGTERM"),
        ("effectlens.api.save_fit", "SIGKILL"),
    ],
)
def test_a_fit_killed_at_any_stage_leaves_the_old_file_and_can_go_on(
    study, stage, kill, command, small_fit, monkeypatch
):
    monkeypatch.setenv("EFFECTLENS_CACHE", str(study.parent / "cache"))
    arms_data(500).to_csv(study.with_name("trial.csv"), index=False)
    (out := study.with_name("fit.nc")).write_bytes(OLD_FIT)
    fit = ["fit", study, "--out", out, "--quick", "--jobs", "1"]
    child = subprocess.run(
        [sys.executable, "-c", KILLED_AT, stage, kill, *fit], capture_output=True, text=True
    )
    assert out.read_bytes() == OLD_FIT
    assert child.returncode == (-signal.SIGKILL if kill == "SIGKILL" else 130)
    if kill != "SIGKILL":
        assert "Run the command again" in child.stderr and "Traceback" not in child.stderr
        assert not list(study.parent.rglob("*.partial"))
    assert command(*fit)[0] == 0 and not list((study.parent / "cache").glob("unfinished/*"))
    np.testing.assert_array_equal(
        effectlens.load(out).posterior().coefficients, small_fit.posterior().coefficients
    )


@pytest.mark.parametrize("verb", ["fit", "report", "bundle"])
def test_a_write_that_fails_midway_changes_nothing_and_says_what_to_do(study, command, verb):
    out = study.with_name("out")
    source = study if verb == "fit" else "ssri"
    if verb == "fit":
        out.write_bytes(OLD_FIT)
    elif verb == "report":
        assert command(verb, source, "--out", out)[0] == 0
    effectlens.fit(study, quick=True)  # So that the kernels are compiled and cached beforehand.
    before = {path: path.read_bytes() for path in study.parent.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        status, _, message = command(verb, source, "--out", out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and "Nothing there was changed" in message and "try again" in message
    assert {path: path.read_bytes() for path in study.parent.iterdir()} == before


def test_finished_fits_survive_an_interruption_and_are_not_repeated(study, monkeypatch, tmp_path):
    monkeypatch.setenv("EFFECTLENS_CACHE", str(tmp_path / "cache"))
    started, run = [], runner._sample

    def counted(job, *rest):
        started.append(job.model.size)
        if len(started) == 3:
            raise KeyboardInterrupt
        return run(job, *rest)

    monkeypatch.setattr(runner, "_sample", counted)
    with pytest.raises(KeyboardInterrupt):
        effectlens.compare(study, jobs=1)
    resumed = effectlens.compare(study, jobs=1)
    assert len(started) == len(resumed) + 1 and not list((tmp_path / "cache").rglob("*.nc"))
    pd.testing.assert_frame_equal(resumed, effectlens.compare(study))


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker_gives_the_same_ladder(study):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        workers, killed = client.run(os.getpid), []

        def kill_a_busy_worker(*_):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy and not killed:
                os.kill(workers[busy[0]], signal.SIGKILL)
                killed.append(busy[0])

        found = effectlens.compare(
            study, scheduler=cluster.scheduler_address, progress=kill_a_busy_worker
        )
    assert killed
    pd.testing.assert_frame_equal(found, effectlens.compare(study))
