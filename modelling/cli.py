"""The `effectlens` command, and how each kind of failure ends it."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from .commands.asking import curve, predict
from .commands.console import INTERRUPTED, MISTAKE, say
from .commands.preparing import exposure, init
from .commands.sampling import check, compare, fit
from .commands.sharing import bundle, report, serve
from .errors import EffectLensError

app = App(
    name="effectlens",
    help="From a randomised trial's data file to the bedside, with full Bayesian posteriors.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
verb: Any
for position, verb in enumerate(
    (serve, init, fit, compare, check, predict, curve, exposure, report, bundle)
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
    except EffectLensError as error:
        say(str(error))
        return MISTAKE
    except KeyboardInterrupt:
        say("Interrupted; no output file was changed. Run the command again to go on.")
        return INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would flush stdout again at exit.
        if isinstance(error, BrokenPipeError):
            return 0
        say(f"Cannot write the result: {error.strerror}.")
        return MISTAKE


def _stop_tidily() -> None:
    """End as on Ctrl-C when told to or hung up on: uploads and half-written files hold patients."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def main() -> None:
    # Imports make many objects and no garbage. Searching them, then and at exit, slows short runs.
    gc.set_threshold(100_000)
    _stop_tidily()
    status = run()
    gc.freeze()
    sys.exit(status)
