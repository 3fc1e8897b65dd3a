import pytest

from components.engine.checkpoint import Checkpoint
from components.engine.hardware import GB, Hardware
from components.engine.planner import CatalogPlanner
from components.engine.types import GENERATING_ROLES
from components.errors import ModelError
from components.settings import Settings

CPU = Hardware("cpu", "CPU", 16 * GB)
T4 = Hardware("cuda", "T4", 15360 * 2**20, 1, (7, 5))
L4 = Hardware("cuda", "L4", 23034 * 2**20, 1, (8, 9))
L40S = Hardware("cuda", "L40S", 46068 * 2**20, 1, (8, 9))
H100 = Hardware("cuda", "H100", 81559 * 2**20, 1, (9, 0))

QWEN, SMOL = "Qwen/Qwen3-0.6B", "HuggingFaceTB/SmolLM2-360M-Instruct"
SMOL_VISION = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
TEXT = {"dtype": "bfloat16"}
SEEING = {"text_config": TEXT, "vision_config": {}}


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """Each model's config and gigabytes of weights."""
    models = {
        QWEN: (TEXT, 1.5),
        SMOL: (TEXT, 0.72),
        SMOL_VISION: ({"vision_config": {}, "model_type": "smolvlm"}, 1.0),
        "HuggingFaceTB/SmolLM3-3B": (TEXT, 6.2),
        "Qwen/Qwen3.5-4B": (SEEING, 9.3),
        "Qwen/Qwen3.5-9B": (SEEING, 22),
        "Qwen/Qwen3.6-35B-A3B-FP8": (SEEING | {"quantization_config": {}}, 42),
        "sentence-transformers/all-MiniLM-L6-v2": ({}, 0.1),
    }

    def locate(name):
        if name not in models:
            raise ModelError(f"The model hub does not offer {name}.")
        return Checkpoint(name, models[name][0], int(models[name][1] * GB))

    monkeypatch.setattr("components.engine.planner.locate", locate)
    return models


def planner_for(hardware, **settings):
    defaults = {"backend": "vllm"} if hardware.gpus else {"dtype": "float32"}
    return CatalogPlanner(Settings(**defaults | settings), hardware)


def options(plan):
    return plan.load.args[1]


async def test_the_first_default_is_used_without_a_word():
    plan = await planner_for(CPU).plan("chat")
    assert (plan.name, plan.notice) == (QWEN, "")
    assert plan.memory == pytest.approx((1.5 * 2 * 1.1 + 2) * GB)  # Half-precision weights double in full precision.


async def test_a_refused_default_gives_way_and_the_user_is_told(hub):
    del hub[QWEN]
    plan = await planner_for(CPU).plan("chat")
    assert (plan.name, plan.notice) == (SMOL, f"Using {SMOL}, because {QWEN} could not be fetched.")


async def test_with_no_default_to_be_had_the_last_refusal_is_given(hub):
    hub.clear()
    with pytest.raises(ModelError, match=f"does not offer {SMOL}"):
        await planner_for(CPU).plan("chat")


@pytest.mark.parametrize(
    ("settings", "role", "message"),
    [
        ({"model": "no/such"}, "chat", "does not offer no/such"),
        ({"model": "no/such"}, "vision", "does not offer no/such"),
        ({"embed_model": "no/such"}, "embed", "does not offer no/such"),
        ({"model": "Qwen/Qwen3.5-9B"}, "code", r"needs about 50\.4 GB and 11\.6 GB is available"),
        ({"model": QWEN, "memory_gb": 4}, "chat", r"needs about 5\.3 GB and 4\.0 GB is available"),
        ({"vision_model": SMOL}, "vision", "cannot see images"),
    ],
)
async def test_a_named_model_is_never_replaced(settings, role, message):
    with pytest.raises(ModelError, match=message):
        await planner_for(CPU, **settings).plan(role)


async def test_a_model_for_every_role_leaves_vision_to_one_that_can_see():
    planner = planner_for(CPU, model=SMOL, code_model=QWEN)
    plans = [await planner.plan(role) for role in GENERATING_ROLES]
    assert [plan.name for plan in plans] == [SMOL, QWEN, SMOL, SMOL_VISION]
    assert plans[-1].notice == f"Using {SMOL_VISION}, because {SMOL} cannot see."
    assert options(plans[-1]).max_images == 1


async def test_small_models_are_local_and_outside_the_budget_even_with_an_endpoint():
    plan = await planner_for(CPU, endpoint="http://127.0.0.1:1/v1", model="remote").plan("embed")
    assert (plan.name, plan.memory, plan.english_only) == ("sentence-transformers/all-MiniLM-L6-v2", 0, True)


@pytest.mark.parametrize(
    ("card", "name", "dtype", "fraction"),
    [
        (T4, "Qwen/Qwen3.5-4B", "float16", 0.796),  # Needs 9.3 × 1.1 + 2 = 12.2 GB, of 16.1 × 0.92 − 2 = 12.8.
        (L4, "Qwen/Qwen3.5-4B", "bfloat16", 0.837),
        (L40S, "Qwen/Qwen3.5-9B", "bfloat16", 0.879),  # The larger one needs 48.2 GB, of 42.4.
        (H100, "Qwen/Qwen3.6-35B-A3B-FP8", "bfloat16", 0.897),
    ],
)
async def test_one_engine_serves_every_role_and_gets_the_whole_budget(card, name, dtype, fraction):
    planner = planner_for(card)
    for role in GENERATING_ROLES:
        plan = await planner.plan(role)
        assert (plan.name, options(plan).dtype, round(options(plan).memory_fraction, 3)) == (name, dtype, fraction)
        assert plan.notice.endswith("FP8 does not fit.") == (card is L40S)


@pytest.mark.parametrize("card", [T4, L4, L40S, H100])
@pytest.mark.parametrize("named", [{}, {"model": SMOL}, {"code_model": QWEN, "vision_model": SMOL_VISION}])
@pytest.mark.parametrize("qwen_is_served", [True, False])
async def test_engines_that_the_budget_admits_together_never_pass_the_usable_share(hub, card, named, qwen_is_served):
    for name in [name for name in hub if name.startswith("Qwen/Qwen3.") and not qwen_is_served]:
        del hub[name]
    planner = planner_for(card, **named)
    plans = {plan.name: plan for plan in [await planner.plan(role) for role in GENERATING_ROLES]}.values()
    fractions = [options(plan).memory_fraction for plan in plans]
    if sum(plan.memory for plan in plans) <= planner.budget:
        assert sum(fractions) + 2 * GB / card.memory == pytest.approx(0.92)
    else:  # They swap.
        assert {plan.memory for plan in plans} == {planner.budget}
        assert max(fractions) < 0.92


async def test_engine_arguments_size_the_plan():
    arguments = {"tensor_parallel_size": 2, "gpu_memory_utilization": 0.5, "max_num_seqs": 8}
    plan = await planner_for(L40S, engine_args=arguments).plan("chat")
    assert (plan.name, plan.slots, options(plan).memory_fraction) == ("Qwen/Qwen3.6-35B-A3B-FP8", 8, 0.5)


@pytest.mark.parametrize(
    ("config", "settings", "halved", "gigabytes"),
    [
        ({}, {}, True, 2 + 0.4),
        ({"num_experts": 8}, {}, True, 4),
        ({"quantization_config": {}}, {}, False, 2),
        ({}, {"dtype": "float32"}, False, 4),
        ({}, {"backend": "vllm"}, False, 4),
    ],
)
async def test_a_cpu_keeps_16_bit_weights_where_it_can(hub, monkeypatch, config, settings, halved, gigabytes):
    monkeypatch.setattr("components.engine.compute.fastest_dtype", lambda _: "float32")
    monkeypatch.setattr("components.engine.half.can_halve", lambda: True)
    hub[QWEN] = (TEXT | {"vocab_size": GB // 10_000, "hidden_size": 1000} | config, 2)
    plan = await planner_for(CPU, **{"dtype": "auto"} | settings).plan("chat")
    assert (options(plan).halved, plan.memory) == (halved, pytest.approx((gigabytes * 1.1 + 2) * GB, rel=1e-3))
