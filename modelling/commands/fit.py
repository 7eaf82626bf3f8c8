"""`effectlens fit`."""

import warnings
from pathlib import Path

from ..defaults import SEED, Sampler
from ..progress import shown_progress
from .console import UNTRUSTED, say, say_caveats


def fit(
    study: str,
    /,
    *,
    out: Path,
    force: bool = False,
    data: Path | None = None,
    seed: int = SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    quick: bool = False,
    careful: bool = False,
    sampler: Sampler = "fast",
) -> int:
    """Fit a study. Exits with 1 if the fit is not to be trusted.

    Parameters
    ----------
    study: A study file, or gusto, ist, antipsychotics, ssri or aripiprazole.
    out: The fit file to write.
    force: Replace a file that is not a fit. Inputs and read-only files are never replaced.
    data: The data, if not the study's own.
    seed: The same seed and data give the same fit.
    jobs: Cores to use; all by default.
    scheduler: The address of a Dask cluster to run the fits on.
    quick: In a study with arms, leave out the ladder's other models and the refits under other priors.
    careful: Sample for longer and in smaller steps, for more effective draws.
    sampler: With pymc, the same terms go through PyMC's own interface, which is much slower.
    """
    from .. import api
    from ..views.modification import modifiers_found

    replaces = out.is_file()
    shown: list[str] = []

    def show(lines: list[str]) -> None:
        shown.extend(lines)
        say(*lines)

    with (
        shown_progress() as progress,
        warnings.catch_warnings(action="ignore", category=api.UntrustedFit),
    ):
        fitted = api.fit(
            study,
            data,
            out=out,
            force=force,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            quick=quick,
            careful=careful,
            sampler=sampler,
            progress=progress,
            on_read=show,
        )
    say(*(note for note in fitted.record.notes if note not in shown))
    say_caveats(fitted.study.simulated, fitted.problems)
    if fitted.problems:
        kept = f"{api.untrusted_path(out)}, and left {out} as it was" if replaces else out
        say(f"Saved it as {kept}.")
        return UNTRUSTED
    say(*modifiers_found(fitted), *(f"Warning: {each}" for each in fitted.warnings))
    passed = (
        "the sampler passed its checks, but see above" if fitted.warnings else "every check passed"
    )
    say(f"Saved {out}: {fitted.summaries.patients:,} patients; {passed}.")
    return 0
