import itertools
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.support import free_port

ROOT = Path(__file__).parents[1]

# Serves the page, uses an example, and reports what that imported and from where.
SERVE = """
import json, sys, httpx
from studiolo.jobs import JOBS
from studiolo.runs import Runtime
from studiolo.settings import Settings
from studiolo.ui import app

with Runtime(Settings(), JOBS) as runtime, app.launch(runtime, "127.0.0.1", int(sys.argv[1])) as (url,):
    page = httpx.get(url).text
    files = [app.examples.PAPERS, app.examples.PROBLEMS, *app.examples.DOCUMENTS.iterdir()]
    print(json.dumps({
        "tabs": "Video memory" in page,
        "examples": sum(file.is_file() for file in files),
        "heavy": sorted({"torch", "transformers", "vllm", "components"} & sys.modules.keys()),
        "module": app.__file__,
    }))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, built from a copy of the source and installed into a folder of its own."""
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "__pycache__"))
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=folder / "source", check=True, capture_output=True)
    install = ["-m", "pip", "install", "--no-deps", "--no-index", "--target", folder / "site", *folder.glob("*.whl")]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    return folder / "site"


def outside(installed, folder, *command):
    environment = os.environ | {"PYTHONPATH": str(installed)}
    return json.loads(subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def test_the_wheel_serves_the_page_with_its_examples_before_torch_is_imported(installed, tmp_path):
    report = outside(installed, tmp_path, sys.executable, "-c", SERVE, str(free_port()))
    assert Path(report.pop("module")).is_relative_to(installed)
    assert report == {"tabs": True, "examples": 5, "heavy": []}


def test_the_wheels_command_runs_a_job(installed, endpoint, tmp_path):
    answers = itertools.cycle(["2", r"\sqrt{4}"])  # Comparing these takes the helper process.
    endpoint.reply = lambda call: f"<think>Halve it.</think> \\boxed{{{next(answers)}}}"
    command = [installed / "bin" / "studiolo", "reason", "Half of 4?", "-n", "4", "--json", "--endpoint", endpoint.url]
    assert list(outside(installed, tmp_path, *command)["votes"].values()) == [4]


def test_requirements_and_the_space_agree_with_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert listed == project["dependencies"] + project["optional-dependencies"]["gpu"]
    gradio = next(line for line in listed if line.startswith("gradio=="))
    assert f"\nsdk_version: {gradio.removeprefix('gradio==')}\n" in (ROOT / "README.md").read_text()


def test_a_plain_copy_starts_as_a_public_space_and_ends_on_sigterm(tmp_path):
    shutil.copytree(ROOT, tmp_path / "app", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "__pycache__"))
    space = {"SPACE_ID": "someone/studiolo", "SPACES_ZERO_GPU": "true", "MEMORY": "16Gi", "CPU_CORES": "2"}
    here = {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(free_port()), "TMPDIR": str(tmp_path)}
    options = {"cwd": tmp_path / "app", "env": os.environ | space | here, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "app.py"], **options) as app:
        try:
            page = httpx.get(app.stdout.readline().split()[-1])
            app.terminate()
            assert app.wait(10) == 0
        finally:
            app.kill()
    assert ("ZeroGPU hardware" in page.text, "studiolo_visitor" in page.cookies) == (True, True)
