import itertools

import pytest


@pytest.fixture
def script(model):
    """The model thinks, and gives these replies in turn, round and round."""

    def script(*replies):
        turns = itertools.cycle(replies)
        model.thinks, model.reply = True, lambda request: next(turns)

    return script
