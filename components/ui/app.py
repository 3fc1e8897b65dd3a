"""The page: the tabs over one runtime."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import gradio as gr
from starlette.middleware import Middleware

from ..errors import UserError
from ..runs import Runtime
from . import admission, api, engine_report, patches
from .expiry import keep_expiring, uploads_folder
from .samples import examples
from .video_frames import frames_route
from .visitors import MB, Door

HEADER = '<header class="masthead"><h1>Studiolo</h1><p>A private research desk that shows its evidence</p></header>'
ZERO_GPU = (
    "<p>This Space has ZeroGPU hardware, which cannot keep a model loaded, so Studiolo uses its CPU and the small "
    "models. For the larger ones, choose a dedicated GPU, or set STUDIOLO_ENDPOINT.</p>"
)
# Fonts that the reader already has, so that the page asks no other site for anything.
THEME = gr.themes.Default(
    primary_hue="teal",
    neutral_hue="stone",
    font=[gr.themes.Font(name) for name in ("system-ui", "sans-serif")],
    font_mono=[gr.themes.Font(name) for name in ("ui-monospace", "monospace")],
).set(
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    body_text_color_subdued="*neutral_600",
    color_accent="*primary_600",
)

STYLES = [Path(__file__).with_name("style.css"), *sorted(Path(__file__).parent.glob("*_tab.css"))]

OPEN_STREAMS = 256  # Gradio counts every running handler against this, though ours only wait.
SESSIONS = 500  # Each holds a copy of the page's configuration.
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def build(runtime: Runtime, public: bool = False) -> gr.Blocks:
    patches.install()
    page = gr.Blocks(title="Studiolo", analytics_enabled=False, fill_width=True)
    with page:
        gr.HTML(HEADER + ZERO_GPU * ("SPACES_ZERO_GPU" in os.environ))
        with gr.Tabs(selected="qa") as all_tabs:
            tabs, built = [], {}
            for key, module in _tab_modules().items():
                with gr.Tab(module.LABEL, id=key) as tab:
                    built[key] = module.build(page, runtime)
                tabs.append(tab)
            with gr.Tab("Engine", id="engine") as tab:
                engine_report.build(runtime, tab, tabs, controls=not public)
        built["survey"].hand_over(built["qa"], all_tabs)
        api.build(runtime)
    page.queue(default_concurrency_limit=None, api_open=False)
    # Gradio looks at its queue a thousand times a second, and takes each look from the cores that are decoding.
    page._queue.sleep_when_free, page._queue.progress_update_sleep_when_free = 0.02, 1.0
    # After each event it would also tabulate the last ten thousand, for a monitoring page that is switched off.
    page._queue.ANAYLTICS_CACHE_FREQUENCY = sys.maxsize
    return page


def _tab_modules() -> dict[str, ModuleType]:
    """Each `KEY_tab.py` here is a tab, with a LABEL, a PLACE and a `build`."""
    found = pkgutil.iter_modules(importlib.import_module(".", __package__).__path__)
    names = [module.name for module in found if module.name.endswith("_tab")]
    modules = {name.removesuffix("_tab"): importlib.import_module(f".{name}", __package__) for name in names}
    return dict(sorted(modules.items(), key=lambda item: item[1].PLACE))


@contextmanager
def launch(
    runtime: Runtime, host: str, port: int | None, share: bool = False, auth: tuple[str, str] | None = None
) -> Iterator[list[str]]:
    """Serve the page until the block ends. Gives its addresses."""
    public, limits = share or host not in LOOPBACK or "SPACE_ID" in os.environ, runtime.limits
    if public:
        os.environ.setdefault("GRADIO_TEMP_DIR", str(uploads_folder(runtime)))
        runtime.profile = admission.fitted(runtime.profile, limits)
    page = build(runtime, public)
    try:
        _, local, shared = page.launch(
            server_name=host,
            server_port=port,
            share=share,
            auth=auth,
            theme=THEME,
            css_paths=STYLES,
            allowed_paths=[str(examples.PAPERS), str(runtime.store.folder / "examples")],
            app_kwargs={
                "middleware": [Middleware(Door, runtime=runtime, public=public)],
                "routes": [frames_route(runtime)],
            },
            max_file_size=int(limits.upload_mb * MB) if public else None,
            max_threads=OPEN_STREAMS,
            state_session_capacity=SESSIONS,
            footer_links=["api"],
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            prevent_thread_lock=True,
            quiet=True,
        )
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port or 7860}; choose another --host or --port.") from error
    expiring = runtime.spawn(keep_expiring(runtime))
    try:
        yield [url for url in (local, shared) if url]
    finally:
        expiring.cancel()
        page.close(verbose=False)
