"""Our decode loop against `model.generate`, on architectures whose real weights are too large for a test."""

import asyncio
import copy
import json
from contextlib import AsyncExitStack, aclosing

import pytest
import torch
from PIL import Image

from components.engine import Message, Reply, Request, Sampling
from components.engine.backends.transformers.packed import PREFILL_TOKENS, PackedRunner
from components.engine.half import HalfLinear, can_halve
from components.errors import InputError, ModelError
from tests.engine import tiny

PACKED = ["qwen3", "qwen3_moe", "smollm3", "gpt2"]
GREEDY = Sampling(max_tokens=10, logprobs=True)
QUESTION = [Message("user", "Why?")]
LONG = "Keepers trim the wick at dusk and wind the clockwork. " * 7


@pytest.fixture
async def serve(open_engine, tmp_path):
    async with AsyncExitStack() as stack:

        async def serve(**settings):
            settings = {"backend": "transformers", "model": str(tmp_path), "dtype": "float32"} | settings
            return await stack.enter_async_context(open_engine(**settings))

        yield serve


def reference(model, processor, text, images=None):
    """Equal logprobs for ten tokens in a row mean equal tokens, and are the finer test."""
    inputs = processor(text=[text], return_tensors="pt", **({"images": images} if images else {}))
    model.base_model.rope_deltas = None
    end = getattr(processor, "tokenizer", processor).eos_token_id
    output = model.generate(
        **inputs, max_new_tokens=10, do_sample=False, eos_token_id=end, output_logits=True, return_dict_in_generate=True
    )
    return pytest.approx(torch.cat(output.logits).log_softmax(-1).max(-1).values.tolist(), abs=1e-3)


@pytest.mark.parametrize("architecture", tiny.CONFIGS)
async def test_rows_that_join_late_or_share_a_prefix_match_generate(serve, tmp_path, architecture):
    model, processor = tiny.build(architecture, tmp_path)
    manager, engine = await serve()
    assert len(LONG) > PREFILL_TOKENS
    prompts, first = ["Once", LONG + "Then", LONG + "But", LONG[:100], "x"], Reply()
    async with aclosing(engine.stream(Request(prompts[0], GREEDY))) as deltas:
        first.add(await anext(deltas))
        late = asyncio.gather(*(engine.complete(Request(prompt, GREEDY)) for prompt in prompts[1:]))
        async for delta in deltas:
            first.add(delta)
    replies = [first, *await late, await engine.complete(Request(LONG + "Then", GREEDY))]
    for prompt, reply in zip([*prompts, LONG + "Then"], replies, strict=True):
        assert reply.logprobs == reference(model, processor, prompt)
    runner = (await manager.slot("chat")).resident.model._scheduler._runner
    assert isinstance(runner, PackedRunner) == (architecture in PACKED)


@pytest.mark.parametrize("architecture", ["qwen3_5", "qwen3_5_moe"])
async def test_a_hybrid_model_matches_generate_with_images_and_then_without(serve, tmp_path, architecture):
    model, processor = tiny.build(architecture, tmp_path)
    _, engine = await serve()
    images = [Image.new("RGB", (160, 96), "red"), Image.radial_gradient("L").convert("RGB")]
    for shown in (images[:1], [], images):
        reply = await engine.complete(Request([Message("user", [*shown, "What?"])], GREEDY, "vision"))
        marks = "<|vision_start|><|image_pad|><|vision_end|>" * len(shown)
        text = f"<|im_start|>user:{marks}What?<|im_end|><|im_start|>assistant:<think></think>"
        assert reply.logprobs == reference(model, processor, text, shown)


async def test_an_image_that_is_shown_again_is_not_encoded_again(serve, tmp_path):
    model, processor = tiny.build("qwen3_5", tmp_path)
    manager, engine = await serve()
    await engine.load("vision")
    encoded, loaded = [], (await manager.slot("vision")).resident.model._scheduler._runner._model
    loaded.base_model.visual.register_forward_hook(lambda *_: encoded.append(1))
    wide, tall, blue = (
        Image.new("RGB", (384, 256), "red"),
        Image.new("RGB", (256, 384), "red"),
        Image.new("RGB", (384, 256), "blue"),
    )
    for image, question, encodings in [(wide, "What?", 1), (blue, "What?", 2), (wide, "Where?", 2), (tall, "What?", 3)]:
        reply = await engine.complete(Request([Message("user", [image, question])], GREEDY, "vision"))
        text = f"<|im_start|>user:<|vision_start|><|image_pad|><|vision_end|>{question}<|im_end|><|im_start|>assistant:"
        assert reply.logprobs == reference(model, processor, text + "<think></think>", [image])
        assert len(encoded) == encodings


@pytest.mark.skipif(not can_halve(), reason="needs FBGEMM")
@pytest.mark.parametrize("architecture", tiny.CONFIGS)
async def test_weights_kept_in_16_bits_give_what_float32_gives(serve, tmp_path, architecture, monkeypatch):
    monkeypatch.setattr("components.engine.compute.fastest_dtype", lambda _: "float32")
    model, processor = tiny.build(architecture, tmp_path)
    copy.deepcopy(model).bfloat16().save_pretrained(tmp_path)  # As checkpoints are published.
    manager, engine = await serve(dtype="auto")
    reply = await engine.complete(Request(LONG, GREEDY))
    assert reply.logprobs == reference(type(model).from_pretrained(tmp_path, dtype="float32"), processor, LONG)
    loaded = (await manager.slot("chat")).resident.model._scheduler._runner._model
    assert isinstance(loaded.lm_head, HalfLinear)
    assert torch.allclose(loaded.lm_head.weight, model.lm_head.weight, rtol=0.01, atol=1e-6)


@pytest.mark.parametrize("architecture", ["qwen3", "qwen3_5"])
@pytest.mark.parametrize("always", [False, True])
async def test_a_template_that_opens_the_tag_thinks_only_when_asked(serve, tmp_path, architecture, always):
    template = tiny.TEMPLATE.replace("enable_thinking is false", "false") if always else tiny.TEMPLATE
    tiny.build(architecture, tmp_path, template)
    _, engine = await serve()
    on, off = [await engine.complete(Request(QUESTION, GREEDY, thinking=thinking)) for thinking in (True, False)]
    assert (on.thinking, on.text) == (on.raw, "") != ("", "")
    assert (off.thinking, off.text) == ("", off.raw) != ("", "")
    constrained = await engine.complete(Request(QUESTION, thinking=True, choices=["Because"]))
    assert (constrained.thinking, constrained.text) == ("", "Because")
    assert (await engine.describe("chat")).thinks


async def test_a_model_without_a_template_continues_text_and_refuses_a_chat(serve, tmp_path):
    tiny.build("gpt2", tmp_path, template=None)
    _, engine = await serve()
    assert (await engine.complete(Request("Once", GREEDY))).tokens == 10
    with pytest.raises(ModelError, match="use an instruct model"):
        await engine.complete(Request(QUESTION))


async def test_a_prompt_beyond_learned_positions_is_refused(serve, tmp_path):
    tiny.build("gpt2", tmp_path)
    _, engine = await serve()
    with pytest.raises(InputError, match="reads at most 1,024"):
        await engine.complete(Request("x" * 1100))


async def test_a_request_that_cannot_be_sampled_fails_alone(serve, tmp_path):
    tiny.build("qwen3", tmp_path)
    _, engine = await serve()
    async with aclosing(engine.stream(Request("Once", regex="[a-z]{200}"))) as deltas:
        text = (await anext(deltas)).text
        with pytest.raises(ModelError):
            await engine.complete(Request("Once", Sampling(temperature=1e-60)))
        assert len(text + "".join([delta.text async for delta in deltas])) == 200


async def test_an_empty_prompt_is_refused(serve, tmp_path):
    tiny.build("qwen3", tmp_path)
    _, engine = await serve()
    with pytest.raises(InputError, match="empty"):
        await engine.complete(Request(""))


async def test_a_model_runs_its_own_code_only_once_it_is_trusted(serve, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path_factory.mktemp("modules")))
    tiny.build("qwen3", tmp_path)
    ran = tmp_path / "ran"
    (tmp_path / "own.py").write_text(
        "from transformers import Qwen3Config, Qwen3ForCausalLM\n"
        f"open({str(ran)!r}, 'w').close()\n"
        "class OwnConfig(Qwen3Config):\n    model_type = 'own'\n"
        "class OwnModel(Qwen3ForCausalLM):\n    config_class = OwnConfig\n"
    )
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}}
    (tmp_path / "config.json").write_text(json.dumps(json.loads((tmp_path / "config.json").read_text()) | own))
    with pytest.raises(ModelError, match=f"add --trust-remote-code {tmp_path}"):
        await (await serve(trust_remote_code="someone/else"))[1].load("chat")
    assert not ran.exists()
    assert (await (await serve(trust_remote_code=str(tmp_path)))[1].complete(Request("Once", GREEDY))).tokens == 10
    assert ran.exists()
