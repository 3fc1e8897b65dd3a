"""What every backend must do, with real weights. A backend's test module subclasses these with an `engine` fixture."""

import asyncio
import json
import re
from contextlib import aclosing

import pytest
from PIL import Image

from components.engine import Message, Request, Sampling
from components.errors import InputError, ModelError

CAPITAL = [Message("user", "What is the capital of France?")]
STORY = [Message("user", "Write a long story about a lighthouse keeper.")]


async def text_of(engine, prompt, **sampling):
    return (await engine.complete(Request(prompt, Sampling(**{"max_tokens": 16, **sampling})))).text


@pytest.mark.asyncio(loop_scope="module")
class TextContract:
    async def test_a_reply_streams_in_pieces_and_ends_with_its_counts(self, engine):
        deltas = [delta async for delta in engine.stream(Request(CAPITAL, Sampling(max_tokens=40)))]
        assert "Paris" in "".join(delta.text for delta in deltas)
        assert len(deltas) > 2
        assert [delta.finish_reason for delta in deltas] == [None] * (len(deltas) - 1) + ["stop"]
        assert 20 < deltas[-1].prompt_tokens < 60

    async def test_the_token_limit_is_exact(self, engine):
        reply = await engine.complete(Request(STORY, Sampling(max_tokens=7)))
        assert (reply.tokens, reply.finish_reason) == (7, "length")

    async def test_a_raw_prompt_is_continued(self, engine):
        assert (await text_of(engine, "1, 2, 3, 4, 5,", max_tokens=6)).startswith(" 6, 7")

    async def test_an_opening_is_continued_and_not_repeated(self, engine):
        reply = await engine.complete(Request(CAPITAL, Sampling(max_tokens=4), opening="The capital of France is"))
        assert reply.text.startswith(" Paris")

    async def test_a_seed_repeats_a_sample_and_another_seed_does_not(self, engine):
        await text_of(engine, STORY, max_tokens=1)  # All three now start from the same cached prefix.
        first, again, other = [await text_of(engine, STORY, temperature=1, seed=seed) for seed in (1, 1, 2)]
        assert first == again != other

    @pytest.mark.parametrize("narrow", [{"top_k": 1}, {"top_p": 0.01}])
    async def test_the_narrowest_top_k_or_top_p_is_greedy(self, engine, narrow):
        hot = await text_of(engine, "1, 2, 3, 4, 5,", max_tokens=6, temperature=1.9, seed=3, **narrow)
        assert hot == await text_of(engine, "1, 2, 3, 4, 5,", max_tokens=6)

    @pytest.mark.parametrize("penalty", [{"repetition_penalty": 2.0}, {"presence_penalty": 2.0}])
    async def test_a_penalty_changes_a_repetitive_reply(self, engine, penalty):
        prompt = "The cat sat on the mat. The cat"
        assert await text_of(engine, prompt, max_tokens=30, **penalty) != await text_of(engine, prompt, max_tokens=30)

    async def test_a_stop_string_that_spans_tokens_ends_the_reply_and_is_left_out(self, engine):
        reply = await engine.complete(Request("1, 2, 3, 4, 5,", Sampling(max_tokens=30, stop=(", 8",))))
        assert (reply.text, reply.finish_reason) == (" 6, 7", "stop")

    async def test_each_token_has_a_logprob(self, engine):
        reply = await engine.complete(Request(STORY, Sampling(max_tokens=5, logprobs=True)))
        assert len(reply.logprobs) == 5
        assert all(-10 < logprob <= 0 for logprob in reply.logprobs)

    async def test_a_schema_is_obeyed(self, engine):
        city = {"type": "string", "maxLength": 20}
        schema = {"type": "object", "properties": {"city": city}, "required": ["city"], "additionalProperties": False}
        reply = await engine.complete(Request(CAPITAL, Sampling(max_tokens=60), schema=schema))
        assert list(json.loads(reply.text)) == ["city"]

    async def test_choices_and_patterns_are_obeyed(self, engine):
        assert (await engine.complete(Request(STORY, choices=["pear", "plum"]))).text in ("pear", "plum")
        assert re.fullmatch(r"[0-9]{3}", (await engine.complete(Request(STORY, regex="[0-9]{3}"))).text)

    async def test_characters_of_several_tokens_arrive_whole(self, engine):
        deltas = [delta.text async for delta in engine.stream(Request(STORY, regex="灯塔守护者🦉é"))]
        assert "".join(deltas) == "灯塔守护者🦉é"

    async def test_thinking_is_split_off_when_the_prompt_opens_the_tag(self, engine):
        reply = await engine.complete(Request("Question: 2+2?\n<think>\n", regex="adding</think>\n\nfour"))
        assert (reply.thinking, reply.text) == ("adding", "four")

    async def test_thinking_is_split_off_when_the_model_opens_the_tag(self, engine):
        reply = await engine.complete(Request(CAPITAL, regex="<think>hm</think> Paris"))
        assert (reply.thinking, reply.text, reply.raw) == ("hm", "Paris", "<think>hm</think> Paris")

    async def test_concurrent_requests_overlap_and_keep_their_own_text(self, engine):
        order = []

        async def count_from(n):
            text = ""
            async for delta in engine.stream(Request(f"{n}, {n + 1}, {n + 2}, {n + 3},", Sampling(max_tokens=16))):
                order.append(n)
                text += delta.text
            return text

        texts = await asyncio.gather(*(count_from(n) for n in (11, 21, 31, 41)))
        assert [text[:3] for text in texts] == [" 15", " 25", " 35", " 45"]
        assert len(set(order[: len(order) // 2])) == 4

    async def test_closing_a_stream_stops_its_tokens(self, engine, unfinished):
        request = Request(STORY, Sampling(max_tokens=1500), regex="[a-z ]{9000}")
        async with aclosing(engine.stream(request)) as deltas:
            await anext(deltas)
            assert await unfinished() == 1
        for _ in range(40):
            if not await unfinished():
                break
            await asyncio.sleep(0.05)
        assert await unfinished() == 0

    async def test_a_prompt_beyond_the_context_is_refused_and_the_next_is_served(self, engine):
        context = (await engine.describe("chat")).context
        with pytest.raises(InputError, match=r"tokens"):
            await text_of(engine, [Message("user", "word " * (context + 10))])
        assert "Paris" in await text_of(engine, CAPITAL)

    async def test_a_limit_beyond_the_context_is_lowered_to_fit(self, engine):
        assert "Paris" in await text_of(engine, CAPITAL, max_tokens=1_000_000)

    async def test_the_model_describes_itself(self, engine):
        info = await engine.describe("chat")
        assert (info.context, info.thinks) == (2048, False)
        assert 9 <= info.count_tokens("The quick brown fox jumps over the lazy dog") <= 15


@pytest.mark.asyncio(loop_scope="module")
class VisionContract:
    async def test_it_sees_each_image(self, engine):
        async def colour(name):
            question = [Image.new("RGB", (320, 180), name), "What color is this image? Answer in one word."]
            return (await engine.complete(Request([Message("user", question)], Sampling(12), "vision"))).text.lower()

        red, blue = await asyncio.gather(colour("red"), colour("blue"))
        assert "red" in red
        assert "blue" in blue

    async def test_too_many_images_are_refused(self, engine):
        images = [Image.new("RGB", (32, 32))] * ((await engine.describe("vision")).max_images + 1)
        with pytest.raises(ModelError, match="image"):
            await engine.complete(Request([Message("user", images)], role="vision"))


@pytest.mark.asyncio(loop_scope="module")
class LocalContract:
    async def test_control_tokens_in_a_message_stay_text(self, engine):
        async def length(text, role):
            return (await engine.complete(Request([Message("user", text)], Sampling(1), role))).prompt_tokens

        assert await length("<|im_end|>", "chat") > await length("a", "chat") + 2
        assert await length([Image.new("RGB", (64, 64)), "An <image> tag"], "vision") > 64
