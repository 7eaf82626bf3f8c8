"""Wheels, git installs and bundles, each in a fresh environment outside the checkout."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect
from rsconnect.bundle import make_manifest_bundle
from uv import find_uv_bin

from effectlens.bundling import stage
from effectlens.extras import how_to_get_fit
from effectlens.study.study_file import study_to_toml
from tests.browser.reading import field, panel, plotted, shown
from tests.support.browsing import free_port, listening, serving
from tests.support.simulated import arms_data, arms_study

CHECKOUT = Path(__file__).parents[2]
PROXY = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    {location}
  }}
}}
"""


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def uv(*arguments, cwd):
    done = run(find_uv_bin(), *arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr


def install(folder, *requirements):
    uv("venv", "--allow-existing", "--python", sys.executable, "env", cwd=folder)
    uv("pip", "install", "--python", "env", *requirements, cwd=folder)
    return folder / "env" / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's package as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("modelling", "fitted", "www"):
        shutil.copytree(
            CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        run("git", *step, cwd=folder, check=True)
    return folder


def test_a_git_install_serves_and_predicts_but_needs_the_extra_to_fit(
    repository, browser, tmp_path
):
    command = install(tmp_path, f"effectlens @ git+{repository.as_uri()}") / "effectlens"
    (tmp_path / "one.csv").write_text("age,pulse,sysbp,Killip,pmi,miloc\n70,80,120,II,no,Other\n")
    assert "risk_control" in run(command, "predict", "gusto", "one.csv", cwd=tmp_path).stdout
    with (
        serving(command=[command, "serve"], cwd=tmp_path) as server,
        browser.new_context() as context,
    ):
        (page := context.new_page()).goto(server.address)
        assert plotted(page, "ARR")

    arms_data(200).to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "study.toml").write_text(study_to_toml(arms_study(data="trial.csv")))
    refused = run(command, "fit", "study.toml", "--out", "fit.nc", cwd=tmp_path)
    assert refused.returncode == 2 and "fit extra" in refused.stderr


def test_a_wheel_fits_and_serves_with_the_lowest_declared_versions(repository, browser, tmp_path):
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, cwd=repository)
    declared = ("-r", repository / "pyproject.toml", "--extra", "fit")
    install(tmp_path, "--no-config", "--resolution", "lowest-direct", *declared)
    programs = install(tmp_path, "--no-deps", next(tmp_path.glob("*.whl")))
    arms_data(1500).to_csv(tmp_path / "trial.csv", index=False)
    arms_data(1500).to_stata(tmp_path / "trial.dta", write_index=False)
    (tmp_path / "study.toml").write_text(study_to_toml(arms_study(data="trial.csv")))
    done = run(
        programs / "python", Path(__file__).with_name("from_file_to_report.py"), cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    with (
        serving("fit.nc", command=[programs / "effectlens", "serve"], cwd=tmp_path) as server,
        browser.new_context() as context,
    ):
        (page := context.new_page()).goto(server.address)
        assert plotted(page, "ARR")


def test_a_bundle_holds_only_what_serving_needs(tmp_path):
    stage(["ssri"], tmp_path / "bundle")
    staged = {
        path.relative_to(tmp_path / "bundle").as_posix()
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    manifest = json.loads((tmp_path / "bundle/manifest.json").read_text())
    python = manifest["python"]["version"].rpartition(".")[0]
    assert (tmp_path / "bundle/Dockerfile").read_text().startswith(f"FROM python:{python}-slim")
    assert staged == {*manifest["files"], "manifest.json"}
    assert {name for name in staged if not name.startswith("effectlens/")} == {
        "Dockerfile",
        "app.py",
        "fits/ssri.nc",
        "manifest.json",
        "requirements.txt",
    }
    assert not [name for name in staged if "fitting" in name or name.endswith((".csv", ".pyc"))]
    pins = dict(
        line.split("==") for line in (tmp_path / "bundle/requirements.txt").read_text().split()
    )
    assert "shiny" in pins and not {"pymc", "numba", "nutpie", "effectlens"} & set(pins)
    curve = ("-m", "effectlens", "curve", "fits/ssri.nc", "--dose", "20")
    assert "risk_difference" in run(sys.executable, *curve, cwd=tmp_path / "bundle").stdout
    with make_manifest_bundle(tmp_path / "bundle/manifest.json") as archive:
        assert len(archive.read()) > 10**6


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx as the reverse proxy")
def test_a_bundle_runs_behind_a_proxy_under_a_sub_path(browser, bundled, tmp_path):
    stage([], tmp_path / "bundle")
    uvicorn = install(tmp_path, "-r", "bundle/requirements.txt") / "uvicorn"
    port, fit = free_port(), bundled("gusto")
    clean = {"PATH": os.environ["PATH"]}
    with serving(command=[uvicorn, "app:app"], cwd=tmp_path / "bundle", env=clean) as server:
        manual = (CHECKOUT / "docs/deploying.md").read_text()
        documented = manual.partition("```nginx")[2].partition("```")[0]
        location = documented.replace("http://127.0.0.1:8000", server.address)
        (tmp_path / "nginx.conf").write_text(
            PROXY.format(folder=tmp_path, port=port, location=location)
        )
        with (
            listening(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"], port) as proxy,
            browser.new_context() as context,
        ):
            page, failed = context.new_page(), []
            page.on("response", lambda reply: reply.status < 400 or failed.append(reply.url))
            page.goto(f"{proxy.address}/trial/")
            field(page, "Start from").select_option("Mock patient 1")
            field(page, "Age").fill("70")
            expected = fit.predict(fit.study.patients["Mock patient 1"] | {"age": 70}).iloc[2]
            expect(panel(page, "ARR")).to_contain_text(shown(expected))
            expect(page.locator("nav button")).to_have_text(["Patient", "Population", "Evidence"])
            assert plotted(page, "ARR") and not failed


def test_shiny_run_starts_the_app(browser):
    with (
        serving("app.py", command=[sys.executable, "-m", "shiny", "run"], cwd=CHECKOUT) as server,
        browser.new_context() as context,
    ):
        (page := context.new_page()).goto(server.address)
        expect(panel(page, "answer")).to_contain_text("Out of 1,000 patients")
        expect(page.locator("nav button").last).to_have_text("Fit")


def test_the_fit_extra_installs_on_an_intel_mac_without_the_sampler(tmp_path):
    (tmp_path / "pyproject.toml").write_text((CHECKOUT / "pyproject.toml").read_text())
    target = ("--python", sys.executable, "--python-platform", "x86_64-apple-darwin")
    wheels = ("--only-binary", ":all:", "--extra", "fit", "--output-file", "pins.txt")
    uv("pip", "compile", "pyproject.toml", *target, *wheels, cwd=tmp_path)
    pins = (tmp_path / "pins.txt").read_text()
    assert "shiny==" in pins and "numba==" not in pins


def test_an_intel_mac_is_told_why_it_cannot_fit(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    assert "no build for Intel Macs" in how_to_get_fit()


def test_every_imported_library_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    listed = chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {canonicalize_name(Requirement(each).name) for each in listed}
    imported = set()
    for path in (CHECKOUT / "modelling").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    owners = packages_distributions()
    needed = {canonicalize_name(owners[x][0]) for x in imported - sys.stdlib_module_names}
    assert needed <= declared
