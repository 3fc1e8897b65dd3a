"""The options that every command takes after its name, and the runtime that they open."""

import inspect
import json
import logging
import os
from collections.abc import Callable
from functools import wraps
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..jobs import JOBS
from ..runs import Runtime
from ..settings import Backend, Settings

LOG_BYTES = 5_000_000

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Command = Callable[..., None]

_adjusters: dict[Command, Callable[..., Settings]] = {}


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Engine")


def read_settings(
    *,
    backend: Annotated[Backend | None, _option("What runs the models; chosen from the hardware by default.")] = None,
    model: Annotated[str | None, _option("A hub id or a folder, for every generating role.", "NAME")] = None,
    vision_model: Annotated[str | None, _option("The model that looks at frames.", "NAME")] = None,
    endpoint: Annotated[str | None, _option("An OpenAI-compatible base URL, ending in /v1.", "URL")] = None,
    data_dir: Annotated[Path | None, _option("Where runs and the library are kept.", "FOLDER")] = None,
    engine_args: Annotated[str | None, _option("vLLM engine arguments, as an object.", "JSON")] = None,
    trust_remote_code: Annotated[list[str] | None, _option("Let this model run its own code.", "NAME")] = None,
) -> Settings:
    given: dict[str, Any] = {name: value for name, value in locals().items() if value}
    if engine_args:
        try:
            given["engine_args"] = json.loads(engine_args)
        except ValueError:
            raise InputError("""--engine-args is not JSON; write it as '{"tensor_parallel_size": 2}'.""") from None
    return Settings(**given)


def file_name(text: str) -> Path:
    """A Path drops the closing slash, and a folder that does not exist yet would become a file."""
    if text.endswith(("/", os.sep)):
        raise InputError(f"{text} is a folder; name a file for the output, such as {text}results.json.")
    return Path(text)


def overriding(adjust: Callable[..., Settings]) -> Callable[[Command], Command]:
    """Let a command change its settings. `adjust` takes them, then options of its own, which the command gains."""

    def register(function: Command) -> Command:
        _adjusters[function] = adjust
        return function

    return register


def command(function: Command) -> Command:
    """Turn a function of a runtime and its own arguments into one of those arguments and the shared options."""
    shared = inspect.signature(read_settings).parameters
    _, *own = inspect.signature(function).parameters.values()
    adjust: Callable[..., Settings] = _adjusters.get(function, lambda settings: settings)
    _, *adjusting = inspect.signature(adjust).parameters.values()

    @wraps(function)
    def with_runtime(**arguments: Any) -> None:
        settings = read_settings(**{name: arguments.pop(name) for name in shared})
        settings = adjust(settings, **{option.name: arguments.pop(option.name) for option in adjusting})
        with Runtime(settings, JOBS) as runtime:
            _log_to(runtime.store.folder / "studiolo.log")
            function(runtime, **arguments)

    parameters = [*own, *adjusting, *shared.values()]
    with_runtime.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_runtime.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_runtime


def _log_to(path: Path) -> None:
    """The terminal is for results and progress; what libraries have to say goes to a file."""
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    logging.captureWarnings(True)
