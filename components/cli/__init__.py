"""The `studiolo` command."""

import atexit
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import typer
from pydantic import ValidationError

from ..errors import UserError, explain
from .options import command

app = typer.Typer(
    help="A private research desk: surveys, answers from documents, long reasoning and video memory.",
    no_args_is_help=True,
    add_completion=False,
)
for module in pkgutil.iter_modules(__path__):
    for function in getattr(importlib.import_module(f".{module.name}", __name__), "COMMANDS", ()):
        app.command()(command(function))


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status. Whatever goes wrong is one line on stderr."""
    try:
        return int(app(arguments, prog_name="studiolo", standalone_mode=False) or 0)
    except typer.TyperException as error:
        print(error.format_message(), file=sys.stderr)
        return 2
    except Exception as error:
        if not isinstance(error, UserError | ValidationError):
            logging.getLogger(__name__).exception("The command failed")
        print(explain(error), file=sys.stderr)
        return 1


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logging.getLogger().addHandler(logging.NullHandler())  # Until there is a data folder to log to.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Left alone, SIGTERM would skip every `finally` and orphan the engine.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    status = run(arguments)
    # A normal exit would first wait for every thread, such as a download that nobody needs any more.
    atexit._run_exitfuncs()
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(status)
