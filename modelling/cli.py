"""The `effectlens` command. Each verb imports what it needs, so that the others start at once."""

import gc
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, CycloptsError, Parameter

from .errors import EffectLensError
from .files import check_writable, replacing, write_atomically
from .printing import Format, formatted
from .progress import shown_progress

if TYPE_CHECKING:
    import pandas as pd

    from .model.fitted import Fitted

UNTRUSTED, MISTAKE, INTERRUPTED = 1, 2, 130

app = App(
    name="effectlens",
    help="From a randomised trial's data file to the bedside, with full Bayesian posteriors.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


def _say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _say_caveats(simulated: bool, problems: Sequence[str]) -> None:
    if simulated:
        _say("Simulated data: these numbers do not describe real patients.")
    if problems:
        _say("This fit failed its checks and is not to be trusted:", *(f"  {x}" for x in problems))


def _open(fit: str) -> "Fitted":
    from .model.fit_file import find_fit, load_fit

    opened = load_fit(find_fit(fit))
    _say_caveats(opened.study.simulated, opened.problems)
    return opened


def _write(batches: Iterable["pd.DataFrame"], form: Format | None, out: Path | None = None) -> None:
    if out is None:
        sys.stdout.writelines(formatted(batches, form or "table"))
        return
    by_name: Format = "json" if out.suffix.lower() == ".json" else "csv"
    with replacing(out) as file:
        file.writelines(text.encode() for text in formatted(batches, form or by_name))


def _check_output(out: Path | None, *inputs: str | Path | None) -> None:
    if out is None:
        return
    if out.exists() and any(path and Path(path).exists() and out.samefile(path) for path in inputs):
        raise EffectLensError(f"{out} is an input of this command. Choose another name for --out.")
    check_writable(out)


@app.command(sort_key=1)
def serve(
    *fit: str,
    port: int = 8000,
    host: str = "127.0.0.1",
    uploads: Annotated[bool | None, Parameter(negative="--no-uploads")] = None,
) -> None:
    """Explore fits in the browser.

    Parameters
    ----------
    fit: Fit files or bundled names; the bundled fits by default.
    port: The port to listen on.
    host: The address to listen on.
    uploads: Turn the Fit and Score pages on or off; by default, on only for 127.0.0.1.
    """
    from .explorer.serving import run

    run(fit, host, port, uploads)


@app.command(sort_key=2)
def init(data: Path, /, *, out: Path | None = None) -> None:
    """Draft a study file from a data file's columns.

    Parameters
    ----------
    data: The trial's data.
    out: Where to write the draft; it is printed otherwise.
    """
    from .study.drafting import draft_study
    from .study.tables import read_table

    if out and out.exists():
        raise EffectLensError(f"{out} already exists. Remove it or choose another name.")
    table = read_table(data)
    text, unsure = draft_study(table, os.path.relpath(data, out.parent if out else "."))
    if out:
        write_atomically(out, text.encode())
    else:
        sys.stdout.write(text)
    _say(
        *table.notes, f"Before fitting, check {out or 'the draft'}:", *(f"  - {x}" for x in unsure)
    )


@app.command(sort_key=3)
def fit(
    study: str,
    /,
    *,
    out: Path,
    data: Path | None = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    quick: bool = False,
    careful: bool = False,
) -> int:
    """Fit a study. Exits with 1 if the fit is not to be trusted.

    Parameters
    ----------
    study: A study file, or gusto, ist, antipsychotics or ssri.
    out: The fit file to write.
    data: The data, if not the study's own.
    seed: The same seed and data give the same fit.
    jobs: Cores to use; all by default.
    scheduler: The address of a Dask cluster to run the fits on.
    quick: In a study with arms, leave out the ladder's other rungs and the refits under other priors.
    careful: Sample for longer and in smaller steps, for more effective draws.
    """
    from . import api
    from .studies.catalogue import load_study

    _check_output(out, study, data, load_study(study).data)
    kept = f"{api.untrusted_path(out)}, and left {out} as it was" if out.exists() else out
    with (
        shown_progress() as progress,
        warnings.catch_warnings(action="ignore", category=api.UntrustedFit),
    ):
        fitted = api.fit(
            study,
            data,
            out=out,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            quick=quick,
            careful=careful,
            progress=progress,
        )
    _say(*fitted.record.notes)
    _say_caveats(fitted.study.simulated, fitted.problems)
    if fitted.problems:
        _say(f"Saved it as {kept}.")
        return UNTRUSTED
    _say(f"Saved {out}: {fitted.summaries.patients:,} patients; every check passed.")
    return 0


@app.command(sort_key=4)
def compare(
    study: str,
    /,
    *,
    data: Path | None = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    format: Format = "table",
) -> int:
    """Compare the model ladder, or numbers of knots, by LOO and WAIC.

    Parameters
    ----------
    study: A study file or a bundled name.
    data: The data, if not the study's own.
    seed: The same seed and data give the same table.
    jobs: Cores to use; all by default.
    scheduler: The address of a Dask cluster to run the fits on.
    format: How to print the table.
    """
    from . import api

    with shown_progress() as progress:
        table = api.compare(
            study, data, seed=seed, jobs=jobs, scheduler=scheduler, progress=progress
        )
    _write([table], format)
    _say(*table.attrs["notes"])
    _say_caveats(table.attrs["simulated"], list(table["model"][~table["trusted"]]))
    return 0 if table["trusted"].all() else UNTRUSTED


@app.command(sort_key=5)
def check(fit: str, /, *, format: Format = "table") -> int:
    """Show a fit's diagnostics. Exits with 1 if it is not to be trusted.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    format: How to print the table.
    """
    from .api import Fit

    opened = Fit.of(_open(fit))
    _write([opened.check()], format)
    _say(*opened.record.notes)
    return UNTRUSTED if opened.problems else 0


@app.command(sort_key=6)
def predict(
    fit: str,
    patients: Path,
    /,
    *,
    compare: Annotated[tuple[str, str] | None, Parameter(allow_leading_hyphen=True)] = None,
    prob: list[str] | None = None,
    model: str | None = None,
    interval: float = 0.89,
    keep: list[str] | None = None,
    control_risk: float | None = None,
    weight: list[float] | None = None,
    format: Format | None = None,
    out: Path | None = None,
) -> None:
    """Give each patient's risks, ARR, RR and OR.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    patients: A file with a row per patient.
    compare: The treated arm, then the control.
    prob: A question such as "ARR>0.01 and RR<0.9"; may be repeated.
    model: constant, interaction or another rung; the fit's own choice by default.
    interval: The probability inside the interval.
    keep: A column to carry through, such as an id; may be repeated.
    control_risk: Your own estimate of the control risk, to which the OR is applied.
    weight: A further outcome's weight, once for each; adds the net benefit.
    format: By default a table on screen, and in a file CSV or, by its name, JSON.
    out: A file to write in place of printing.
    """
    from .effects.scoring import Scoring

    _check_output(out, fit, patients)
    scoring = Scoring(
        _open(fit),
        patients,
        compare=compare,
        prob=prob or (),
        model=model,
        interval=interval,
        keep=keep or (),
        control_risk=control_risk,
        weights=weight,
    )
    _say(scoring.description, *scoring.notes)

    def with_progress() -> Iterator["pd.DataFrame"]:
        with shown_progress() as progress:
            for batch in scoring:
                yield batch
                progress("Scoring", batch["row"].iloc[-1] / len(scoring))

    _write(with_progress() if scoring.is_long else scoring, format, out)


@app.command(sort_key=7)
def curve(
    fit: str,
    /,
    *,
    dose: list[float],
    drug: str | None = None,
    interval: float = 0.95,
    format: Format = "table",
) -> None:
    """Give risk differences and odds ratios against dose 0.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    dose: A dose, on the study's equivalent scale; may be repeated.
    drug: One drug; all by default.
    interval: The probability inside the interval.
    format: How to print the table.
    """
    from .api import Fit

    opened = Fit.of(_open(fit))
    _write([opened.curve(dose, drug=drug, interval=interval)], format)
    _say(*opened.record.notes)


@app.command(sort_key=8)
def exposure(
    daily: Path,
    patients: Path | None = None,
    /,
    *,
    patient: str = "patient",
    day: str = "day",
    dose: str = "dose",
    drug: str | None = None,
    adherence: str | None = None,
    last_day: str | None = None,
    format: Format | None = None,
    out: Path | None = None,
) -> None:
    """Add up daily doses into each patient's cumulative exposure.

    Parameters
    ----------
    daily: A file with a row per patient, day and drug.
    patients: A file with a row per patient, to which the doses are added.
    patient: The column that identifies a patient in both.
    day: The column of days.
    dose: The column of daily doses.
    drug: The column of drugs, if there are several.
    adherence: The column with the fraction taken, from 0 to 1.
    last_day: The column with a dropout's last day.
    format: By default a table on screen, and in a file CSV or, by its name, JSON.
    out: A file to write in place of printing.
    """
    from . import api

    _check_output(out, daily, patients)
    table = api.exposure(
        daily,
        patients,
        patient=patient,
        day=day,
        dose=dose,
        drug=drug,
        adherence=adherence,
        last_day=last_day,
    )
    _write([table], format, out)
    _say(*table.attrs["notes"])


@app.command(sort_key=9)
def report(fit: str, /, *, out: Path) -> None:
    """Write one self-contained HTML report.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    out: The HTML file to write.
    """
    from .views.report import report_html

    _check_output(out, fit)
    write_atomically(out, report_html(_open(fit)).encode())
    _say(f"Saved {out}.")


@app.command(sort_key=10)
def bundle(*fit: str, out: Path) -> None:
    """Stage a folder that is ready for Posit Connect.

    Parameters
    ----------
    fit: Fit files or bundled names; the bundled fits by default.
    out: A new or empty folder.
    """
    from .bundling import stage

    stage(fit, out)
    _say(f"Staged {out}. Deploy it with: rsconnect deploy manifest {out / 'manifest.json'}")


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    try:
        status = int(app(arguments, exit_on_error=False) or 0)
        sys.stdout.flush()
        return status
    except CycloptsError:
        return MISTAKE
    except EffectLensError as error:
        _say(str(error))
        return MISTAKE
    except KeyboardInterrupt:
        _say("Interrupted; no output file was changed. Run the command again to go on.")
        return INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would flush stdout again at exit.
        if isinstance(error, BrokenPipeError):
            return 0
        _say(f"Cannot write the result: {error.strerror}.")
        return MISTAKE


def main() -> None:
    # Imports make many objects and no garbage: looking among them cost a quarter of a small fit.
    gc.set_threshold(100_000)
    status = run()
    gc.freeze()
    sys.exit(status)
