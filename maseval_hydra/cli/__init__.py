"""The command. A bare first word is a verb, and all else goes to Hydra."""

import argparse
import atexit
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from maseval_hydra.errors import InputError, unknown

VERBS = {
    "ui": "open MLflow on the results",
    "show": "print one trial: messages, tool calls, evaluations and usage",
    "export": "write one row per trial to a .jsonl, .csv or .parquet file",
    "compare": "say which system is better, and at what cost",
    "report": "write the comparison as one HTML page",
    "grade": "grade stored trials again, or traces made elsewhere",
    "audit": "check that a benchmark can be solved and cannot be fooled",
    "serve": "serve toolsets as an MCP server",
}
REFUSED, INTERRUPTED = 2, 130


def main() -> None:
    gc.set_threshold(50_000)  # At the default of 700, collecting takes a tenth of the libraries' import time.
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    status = dispatch(sys.argv[1:])
    # A normal exit would wait for any thread that a hung tool or an interrupted framework left behind.
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


def dispatch(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    from maseval_hydra.terminal import tell

    first = arguments[0] if arguments else "-"
    is_verb = not first.startswith(("-", "~", "+")) and "=" not in first
    try:
        if not is_verb:
            return int(importlib.import_module(f"{__name__}.sweep").main(arguments))
        if first not in VERBS:
            raise InputError(unknown("verb", first, VERBS))
        verb = importlib.import_module(f"{__name__}.{first}")
        parser = argparse.ArgumentParser(prog=f"maseval-hydra {first}", description=verb.__doc__)
        verb.configure(parser)
        return int(verb.main(parser.parse_intermixed_args(arguments[1:])))
    except InputError as error:
        tell(f"error: {error}", "red")
        return REFUSED
    except KeyboardInterrupt:
        tell(
            "Stopped." if is_verb else "Stopped. Finished trials are kept; run the same command again to go on.",
            "yellow",
        )
        return INTERRUPTED
    except BrokenPipeError:
        return 1
