import json

import pytest

from components import cli
from components.cli import options
from components.runs import Runtime


@pytest.fixture
def studiolo(capsys):
    """Runs a command in this process, and gives its status, stdout and stderr."""

    def studiolo(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return studiolo


@pytest.fixture
def as_json(studiolo, planner, monkeypatch):
    """Runs a command that must succeed on scripted models, and gives its JSON."""
    monkeypatch.setattr(options, "Runtime", lambda settings, jobs: Runtime(settings, jobs, planner))

    def as_json(*arguments):
        status, out, err = studiolo(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return as_json
