"""The commands that concern the whole desk."""

import os
import shutil
import sys
import threading
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from rich.filesize import decimal
from typer import Option

from ..engine.types import ROLES
from ..errors import InputError, UserError
from ..jobs import JOBS
from ..runs import LOCAL_OWNER, Runtime
from .follow import follow, show
from .options import Json

LITTLE_DISK = 2 * 10**9


def serve(
    runtime: Runtime,
    host: Annotated[str, Option(envvar=["STUDIOLO_HOST", "GRADIO_SERVER_NAME"], help="Where to listen.")] = (
        "0.0.0.0" if "SPACE_ID" in os.environ else "127.0.0.1"
    ),
    port: Annotated[
        int | None, Option(envvar="STUDIOLO_PORT", min=1, max=65535, help="7860, or the next that is free.")
    ] = None,
    share: Annotated[bool, Option("--share", help="Also open a public link.")] = False,
    auth: Annotated[str | None, Option(envvar="STUDIOLO_AUTH", metavar="USER:PASSWORD", help="Ask to log in.")] = None,
) -> None:
    """Open the desk in a browser."""
    from ..ui.app import launch  # Gradio takes seconds to import, and no other command needs it.

    user, _, password = (auth or "").partition(":")
    if auth and not (user and password):
        raise InputError("--auth needs both parts; write it as USER:PASSWORD.")
    with launch(runtime, host, port, share, (user, password) if auth else None) as urls, suppress(KeyboardInterrupt):
        print(f"Studiolo is at {' and '.join(urls)}", flush=True)
        threading.Event().wait()


def runs(
    runtime: Runtime,
    show_run: Annotated[str | None, Option("--show", metavar="RUN", help="Print a run's result as JSON.")] = None,
    resume: Annotated[str | None, Option(metavar="RUN", help="Go on from its last finished step.")] = None,
    stop: Annotated[str | None, Option(metavar="RUN", help="Stop it, wherever it was started.")] = None,
    delete: Annotated[str | None, Option(metavar="RUN", help="Delete it and its files.")] = None,
    as_json: Json = False,
) -> None:
    """List runs, or show, resume, stop or delete one."""
    if stop:
        runtime.wait(runtime.runs.stop(stop, LOCAL_OWNER))
    if delete:
        runtime.wait(runtime.runs.delete(delete, LOCAL_OWNER))
    if run_id := resume or show_run:
        if resume:
            runtime.wait(runtime.runs.resume(resume, LOCAL_OWNER))
        run = runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER))
        show(True, follow(runtime, JOBS[run.kind], run_id).model_dump(mode="json") if resume else run.result, "")
        return
    recent = runtime.wait(runtime.runs.recent(LOCAL_OWNER))
    lines = [
        f"{r.id}  {datetime.fromtimestamp(r.created):%F %H:%M}  {r.kind:<9} {r.state:<11} {r.title}" for r in recent
    ]
    fields = ("id", "kind", "title", "state", "error", "created")
    show(as_json, [{name: getattr(run, name) for name in fields} for run in recent], "\n".join(lines) or "No runs yet.")


def doctor(runtime: Runtime, as_json: Json = False) -> None:
    """Report the hardware, the backend, each role's model and what to fix, without loading any."""
    hardware, settings, folder = runtime.hardware, runtime.settings, runtime.store.folder
    report = {
        "python": sys.version.split()[0],
        "device": f"{hardware.name}, {decimal(hardware.memory)}",
        "backend": hardware.backend(settings),
        "profile": hardware.profile(settings),
        "data": f"{folder}, {decimal(shutil.disk_usage(folder).free)} free",
        **{role: _model_report(runtime, role) for role in ROLES},
    }
    fixes = _fixes(runtime)
    lines = [f"{name:<11} {value}" for name, value in [*report.items(), *(("to fix", fix) for fix in fixes)]]
    show(as_json, {**report, "fixes": fixes}, "\n".join(lines))


def _fixes(runtime: Runtime) -> list[str]:
    hardware, backend = runtime.hardware, runtime.hardware.backend(runtime.settings)
    checks = {
        "vLLM would be faster on this GPU; install the gpu extra.": hardware.gpus and backend == "transformers",
        "There is an NVIDIA driver but no usable GPU; it needs 6 GB and compute capability 7.5.": (
            not hardware.gpus and shutil.which("nvidia-smi")
        ),
        "The data folder's disk is nearly full; free some space, or choose another --data-dir.": (
            shutil.disk_usage(runtime.store.folder).free < LITTLE_DISK
        ),
    }
    return [fix for fix, needed in checks.items() if needed]


def _model_report(runtime: Runtime, role: str) -> str:
    try:
        plan = runtime.wait(runtime.engine(LOCAL_OWNER).plan(role))
    except UserError as error:
        return f"unavailable: {error}"
    if plan.download is None:
        return f"{plan.name}, at the endpoint"
    place = f"{decimal(plan.download.total)} to download" if plan.download.total else "on disk"
    return f"{plan.name}, {place}. {plan.notice}".strip()


COMMANDS = (serve, runs, doctor)
