import pytest

from components.survey.pipeline import SURVEY
from tests.survey.birds import faithful, write_papers


@pytest.fixture
def papers(tmp_path):
    return [write_papers(tmp_path / "papers.json")]


@pytest.fixture(autouse=True)
def _faithful_model(model):
    model.reply = faithful


@pytest.fixture
def write(perform, papers):
    def write(**params):
        return perform(SURVEY, **{"topic": "birds", "papers": papers, "sections": 2} | params)

    return write
