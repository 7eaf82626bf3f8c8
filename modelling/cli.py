"""The `effectlens` command, and how each kind of failure ends it."""

import errno
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from .commands.bundle import bundle
from .commands.check import check
from .commands.compare import compare
from .commands.console import FAILED, INTERRUPTED, MISTAKE, say
from .commands.curve import curve
from .commands.exposure import exposure
from .commands.fit import fit
from .commands.init import init
from .commands.predict import predict
from .commands.report import report
from .commands.serve import serve
from .commands.summary import summary
from .commands.template import template
from .commands.validate import validate
from .errors import EffectLensError

_STREAM_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

app = App(
    name="effectlens",
    help="From a randomised trial's data file to the bedside, with full Bayesian posteriors.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
verb: Any
for position, verb in enumerate(
    (
        serve,
        init,
        fit,
        compare,
        check,
        summary,
        predict,
        validate,
        template,
        curve,
        exposure,
        report,
        bundle,
    )
):
    app.command(verb, sort_key=position)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    try:
        status = int(app(arguments, exit_on_error=False) or 0)
        sys.stdout.flush()
        return status
    except CycloptsError:
        return MISTAKE
    except BaseException as error:  # Left to Python, any of them would exit with 1.
        status, message = _ending(error)
        with suppress(OSError):
            if status == FAILED and os.environ.get("EFFECTLENS_TRACEBACK"):
                traceback.print_exception(error)
            if message:
                say(message)
        return status


def _ending(error: BaseException) -> tuple[int, str]:
    """The exit status and last words for an error. A library's own words may quote the data."""
    match error:
        case EffectLensError():
            return MISTAKE, str(error)
        case KeyboardInterrupt():
            return INTERRUPTED, (
                "Interrupted; no output file was changed. Run the command again to go on."
            )
        case SystemExit(code=0 | None):
            return 0, ""
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return FAILED, (
                "Ran out of memory. Try fewer --jobs, fewer covariates or a larger machine."
            )
        case OSError(filename=None) if error.errno in _STREAM_ERRORS:
            # Or Python would flush stdout again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            if isinstance(error, BrokenPipeError):
                return 0, ""
            return MISTAKE, f"Cannot write the result: {error.strerror}."
    return FAILED, (
        f"EffectLens stopped on an unexpected error ({type(error).__name__}). To see where, run it "
        "again with EFFECTLENS_TRACEBACK=1; what that prints may quote your data."
    )


def _stop_tidily() -> None:
    """End as on Ctrl-C when told to or hung up on: uploads and half-written files hold patients."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def main() -> None:
    # Imports make many objects and no garbage. Searching them, then and at exit, slows short runs.
    gc.set_threshold(100_000)
    # The work is shared among threads of its own; those of BLAS would only spin as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _stop_tidily()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run()
    gc.freeze()
    sys.exit(status)
