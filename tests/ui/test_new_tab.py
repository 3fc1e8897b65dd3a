"""A tab and a command are found by their modules alone."""

import subprocess
import sys

import gradio as gr

from components import ui
from components.ui.app import build

TAB = """
import gradio as gr
LABEL, PLACE = "Maps", 2.5
def build(page, runtime):
    gr.Textbox(label="Place")
"""
COMMAND = """
def maps(runtime, place: str):
    print(f"A map of {place}")
COMMANDS = (maps,)
"""
WITH_COMMAND = """
import importlib.util, sys
spec = importlib.util.find_spec("components.cli")
spec.submodule_search_locations.append(sys.argv[1])
sys.modules[spec.name] = cli = importlib.util.module_from_spec(spec)
spec.loader.exec_module(cli)
cli.run(["maps", "Lisbon"])
"""


def test_a_new_module_becomes_a_tab_in_its_place(runtime, tmp_path, monkeypatch):
    (tmp_path / "maps_tab.py").write_text(TAB)
    monkeypatch.setattr(ui, "__path__", [*ui.__path__, str(tmp_path)])
    labels = [block.label for block in build(runtime).blocks.values() if isinstance(block, gr.Tab)]
    assert labels == ["Survey", "RAG QA", "Maps", "Long-CoT", "Video memory", "Engine"]


def test_a_new_module_becomes_a_command(tmp_path):
    (tmp_path / "maps.py").write_text(COMMAND)
    assert subprocess.check_output([sys.executable, "-c", WITH_COMMAND, tmp_path], text=True) == "A map of Lisbon\n"
