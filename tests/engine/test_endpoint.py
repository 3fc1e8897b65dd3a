import time
from contextlib import AsyncExitStack, aclosing

import pytest
from PIL import Image

from components.engine import Message, Request, Sampling
from components.errors import InputError, ModelError
from tests.fake_endpoint import Answer, Refusal
from tests.support import free_port, until

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")

QUESTION = [Message("user", "Two and two?")]
AT_ONCE = {"Retry-After": "0.001"}


@pytest.fixture
async def connect(open_engine, endpoint):
    async with AsyncExitStack() as stack:

        async def connect(**settings):
            return (await stack.enter_async_context(open_engine(**{"endpoint": endpoint.url, **settings})))[1]

        yield connect


@pytest.fixture
async def engine(connect):
    return await connect()


@pytest.mark.parametrize("prompt", [QUESTION, "Two and two?"])
async def test_a_reply_arrives_with_the_counts_of_the_server(engine, prompt):
    reply = await engine.complete(Request(prompt, Sampling(logprobs=True)))
    assert (reply.text, reply.finish_reason, reply.tokens, reply.prompt_tokens) == ("Scripted reply.", "stop", 2, 3)
    assert reply.logprobs == [-2, -2]


async def test_without_usage_the_pieces_are_counted(engine, endpoint):
    endpoint.sends_usage = False
    reply = await engine.complete(Request(QUESTION, Sampling(max_tokens=1)))
    assert (reply.text, reply.finish_reason, reply.tokens) == ("Scripted", "length", 1)


async def test_only_the_settings_in_use_are_sent(engine, endpoint):
    await engine.complete(Request(QUESTION))
    assert not endpoint.calls[-1].body.keys() & {"seed", "stop", "top_k", "repeat_penalty", "logprobs"}
    await engine.complete(Request(QUESTION, Sampling(seed=0, stop=("x",), top_k=3, repetition_penalty=1.5)))
    assert [endpoint.calls[-1].body[name] for name in ("seed", "stop", "top_k", "repeat_penalty")] == [0, ["x"], 3, 1.5]


async def test_images_reach_the_server(engine, endpoint):
    endpoint.reply = lambda call: f"{[image.size for image in call.images]} {call.text}"
    request = Request([Message("user", [Image.new("RGBA", (8, 6)), "What?"])], role="vision")
    assert (await engine.complete(request)).text == "[(8, 6)] What?"


async def test_choices_travel_as_a_schema_and_come_back_bare(engine, endpoint):
    endpoint.reply = lambda call: '{"answer": "four"}' if "response_format" in call.body else "Hello"
    assert (await engine.complete(Request(QUESTION, choices=["four", "five"]))).text == "four"


async def test_the_listing_gives_the_context_and_the_dialect(engine, endpoint):
    endpoint.models = {"served": {"owned_by": "vllm", "max_model_len": 900}}
    await engine.complete(Request(QUESTION, Sampling(max_tokens=5000), choices=["four"]))
    assert (await engine.describe("chat")).context == 900
    assert endpoint.calls[-1].body["structured_outputs"] == {"choice": ["four"]}
    assert 800 < endpoint.calls[-1].body["max_tokens"] < 900


async def test_closing_a_stream_hangs_up(engine, endpoint):
    await engine.load("chat")
    endpoint.reply, endpoint.delay = lambda call: "word " * 500, 0.01
    async with aclosing(engine.stream(Request(QUESTION))) as deltas:
        await anext(deltas)
    await until(lambda: endpoint.hang_ups == 1)


async def test_a_server_that_is_down_is_named(connect):
    url = f"http://127.0.0.1:{free_port()}/v1"
    with pytest.raises(ModelError, match=f"{url} does not answer; start the server"):
        await (await connect(endpoint=url, model="fake-model")).complete(Request(QUESTION))


async def test_a_wrong_key_is_named_and_the_right_one_is_served(connect, endpoint):
    endpoint.key = "right"
    with pytest.raises(ModelError, match="refused the key; set STUDIOLO_API_KEY"):
        await (await connect(api_key="wrong")).load("chat")
    assert (await (await connect(api_key="right")).complete(Request(QUESTION))).text


async def test_an_unknown_model_fails_to_load(connect):
    with pytest.raises(ModelError, match="The model typo does not exist; check --model"):
        await (await connect(model="typo")).load("chat")


async def test_a_url_without_its_v1_is_pointed_out(connect, endpoint):
    for model in (None, "fake-model"):
        with pytest.raises(ModelError, match="ends in /v1"):
            await (await connect(endpoint=endpoint.url.removesuffix("/v1"), model=model)).load("chat")


@pytest.mark.parametrize("listing", [Refusal(404, "No"), Refusal(403, "No"), "<p>Welcome", {"data": None}])
async def test_a_server_without_a_list_of_models_serves_a_named_one(connect, endpoint, listing):
    endpoint.listing = listing
    assert (await (await connect(model="fake-model")).complete(Request(QUESTION))).text == "Scripted reply."
    with pytest.raises(ModelError, match="give --model"):
        await (await connect()).load("chat")


@pytest.mark.parametrize(
    "failure", [Refusal(400, "No"), Refusal(500, "No", AT_ONCE), Answer("Hm", ending="cut"), Answer("", "", "failure")]
)
async def test_a_server_that_fails_the_probe_still_serves(engine, endpoint, failure):
    endpoint.reply = lambda call: "Four" if "Two" in call.text else failure
    assert (await engine.complete(Request(QUESTION))).text == "Four"


async def test_a_strict_server_is_not_sent_template_arguments_again(engine, endpoint):
    endpoint.reply = lambda call: Refusal(400, "Unknown field") if "chat_template_kwargs" in call.body else "Four"
    assert (await engine.complete(Request(QUESTION))).text == "Four"
    assert sum("chat_template_kwargs" in call.body for call in endpoint.calls) == 1


async def test_a_busy_server_is_asked_again_when_it_says(engine, endpoint):
    await engine.load("chat")
    replies = iter([Refusal(429, "Busy", {"Retry-After": "0.7"}), "Four"])
    endpoint.reply, start = lambda call: next(replies), time.monotonic()
    assert (await engine.complete(Request(QUESTION))).text == "Four"
    assert time.monotonic() - start >= 0.7


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Answer("Half a", ending="cut"), ModelError, "ended a reply early"),
        (Answer("Half a", ending="silence"), ModelError, "ended a reply early"),
        (Answer("Half a", ending="abort"), ModelError, "ended a reply early"),
        (Answer("Half a", ending="failure"), ModelError, r"failed \(Out of memory\)"),
        (Refusal(429, "Busy", AT_ONCE), ModelError, r"failed \(Busy\); try again"),
        (Refusal(400, "Too many tokens."), InputError, r"refused the request: Too many tokens\.$"),
    ],
)
async def test_a_failed_reply_is_an_error_and_the_next_is_served(engine, endpoint, reply, error, message):
    await engine.load("chat")
    endpoint.reply = lambda call: reply
    with pytest.raises(error, match=message):
        await engine.complete(Request(QUESTION))
    endpoint.reply = lambda call: "Four"
    assert (await engine.complete(Request(QUESTION))).text == "Four"


@pytest.mark.parametrize("thought", ["I add", "I add" + " on" * 300], ids=["short", "longer than the probe"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda thought: Answer("\n\nFour", thought),
        lambda thought: f"<think>{thought}</think>\n\nFour",
        lambda thought: f"{thought}</think>\n\nFour",
    ],
    ids=["apart", "the model opens the tag", "the template opens the tag"],
)
async def test_thinking_is_split_off_however_it_is_sent(engine, endpoint, spell, thought):
    endpoint.reply = lambda call: spell(thought) if call.thinking else "Four"
    on, off = [await engine.complete(Request(QUESTION, thinking=thinking)) for thinking in (True, False)]
    assert [(on.thinking, on.text), (off.thinking, off.text)] == [(thought, "Four"), ("", "Four")]
    assert (await engine.describe("chat")).thinks


async def test_a_template_that_always_opens_the_tag_keeps_thoughts_out_of_the_answer(engine, endpoint):
    endpoint.reply = lambda call: "I add</think>Four"
    assert (await engine.complete(Request(QUESTION))).text == "Four"


async def test_a_thought_sent_after_an_opening_stays_out_of_the_answer(engine, endpoint):
    endpoint.reply = lambda call: Answer("four", "I add them")
    reply = await engine.complete(Request(QUESTION, opening="It is"))
    assert (reply.thinking, reply.text) == ("I add them", "four")


async def test_a_model_that_merely_rambles_is_not_taken_to_think(engine, endpoint):
    endpoint.reply = lambda call: "on " * 300
    assert not (await engine.complete(Request(QUESTION, thinking=True))).thinking
    assert not (await engine.describe("chat")).thinks


async def test_nothing_meant_for_openai_is_sent(engine, endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "made-up-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer made-up-secret\nX-Team: made-up-secret")
    await engine.complete(Request(QUESTION))
    assert len(endpoint.calls) == 3
    assert "made-up-secret" not in repr(endpoint.calls)
