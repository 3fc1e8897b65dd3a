from contextlib import asynccontextmanager

import pytest

from components.engine import Engine
from components.engine.hardware import detect
from components.engine.manager import Manager
from components.engine.planner import CatalogPlanner
from components.settings import Settings


@pytest.fixture(scope="session")
def open_engine(tmp_path_factory):
    """Opens a real manager with the given settings, and gives it with a client."""

    @asynccontextmanager
    async def open_engine(**settings):
        manager = Manager(CatalogPlanner(Settings(data_dir=tmp_path_factory.mktemp("data"), **settings), detect()))
        try:
            yield manager, Engine(manager, "tester")
        finally:
            await manager.close()

    return open_engine
