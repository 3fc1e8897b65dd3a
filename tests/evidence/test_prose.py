import pytest

from components.engine import Message, Request, Sampling
from components.evidence.prose import write


@pytest.mark.parametrize(
    ("reply", "max_tokens", "sentences", "text"),
    [
        (" hunt. Mice hide. Cats watch.", 99, 2, "Owls hunt. Mice hide."),
        (" hunt. Mice hide in holes.", 3, None, "Owls hunt."),
        (" hunt, mice hide in holes.", 3, None, "Owls hunt."),
        (" hunt mice at night.", 2, None, "Owls hunt mice…"),
        (" hunt.\n\nMore on mice.", 99, None, "Owls hunt."),
        (" ", 99, 1, ""),
    ],
)
def test_a_reply_has_its_opening_once_and_ends_whole(runtime, model, reply, max_tokens, sentences, text):
    model.reply = lambda request: reply
    request = Request([Message("user", "Owls?")], Sampling(max_tokens), opening="Owls")
    assert runtime.wait(write(runtime.engine("me"), request, sentences=sentences)) == text


def test_tokens_stop_once_the_sentence_has_ended(runtime, model):
    model.reply = lambda request: "Owls hunt. " + "And more. " * 50
    assert runtime.wait(write(runtime.engine("me"), Request("Owls?"), sentences=1)) == "Owls hunt."
    assert model.tokens == 4


def test_a_server_that_cannot_continue_gets_no_opening_and_its_preamble_is_dropped(runtime, model):
    model.continues, model.reply = False, lambda request: "Here is a summary:\n\nBarn owls hunt.\n\nAnything else?"
    assert runtime.wait(write(runtime.engine("me"), Request("Owls?", opening="Owls"))) == "Barn owls hunt."
    assert model.requests[0].opening == ""
