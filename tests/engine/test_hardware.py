from types import SimpleNamespace

import pynvml
import pytest

from components.engine import hardware
from components.engine.hardware import detect
from components.settings import Settings

MIB = 2**20
T4 = ("T4", 15360 * MIB, (7, 5))
L4 = ("L4", 23034 * MIB, (8, 9))
L40S = ("L40S", 46068 * MIB, (8, 9))
LAPTOP = ("RTX 3050", 4096 * MIB, (8, 6))
OLD = ("GTX 1080 Ti", 11264 * MIB, (6, 1))


@pytest.fixture
def fit(monkeypatch):
    """Fits made-up cards to a Linux machine on which vLLM is installed."""
    for name in ("CUDA_VISIBLE_DEVICES", "SPACE_ID", "SPACES_ZERO_GPU"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(hardware, "find_spec", lambda name: True)
    monkeypatch.setattr(hardware.platform, "system", lambda: "Linux")

    def fit(*cards):
        def start():
            if not cards:
                raise pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)

        nvml = SimpleNamespace(
            NVMLError=pynvml.NVMLError,
            nvmlInit=start,
            nvmlDeviceGetCount=lambda: len(cards),
            nvmlDeviceGetHandleByIndex=cards.__getitem__,
            nvmlDeviceGetName=lambda card: card[0],
            nvmlDeviceGetUUID=lambda card: f"GPU-{card[0]}-0123",
            nvmlDeviceGetMemoryInfo=lambda card: SimpleNamespace(total=card[1], used=7),
            nvmlDeviceGetCudaComputeCapability=lambda card: card[2],
        )
        monkeypatch.setattr(hardware, "pynvml", nvml)

    return fit


def choice(**settings):
    found = detect()
    return found.device, found.backend(Settings(**settings)), found.profile(Settings(**settings))


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ([], ("cpu", "transformers", "cpu")),
        ([LAPTOP], ("cpu", "transformers", "cpu")),
        ([OLD], ("cpu", "transformers", "cpu")),
        ([T4], ("cuda", "vllm", "gpu")),
        ([L4], ("cuda", "vllm", "gpu")),
        ([L40S], ("cuda", "vllm", "large_gpu")),
        ([LAPTOP, L40S], ("cuda", "vllm", "large_gpu")),
    ],
)
def test_the_backend_and_the_profile_follow_from_the_card(fit, cards, expected):
    fit(*cards)
    assert choice() == expected


def test_a_gpu_without_vllm_uses_transformers(fit, monkeypatch):
    fit(L4)
    monkeypatch.setattr(hardware, "find_spec", lambda name: None)
    assert choice() == ("cuda", "transformers", "gpu")


def test_settings_outrank_the_hardware(fit):
    fit()
    assert choice(backend="vllm", profile="gpu") == ("cpu", "vllm", "gpu")
    assert choice(endpoint="http://127.0.0.1:1/v1") == ("cpu", "openai", "gpu")


@pytest.mark.parametrize(("visible", "name", "count"), [("1", "L4", 1), ("1, 0", "L4", 2), ("GPU-T4", "T4", 1)])
def test_only_visible_cards_count(fit, monkeypatch, visible, name, count):
    fit(T4, L4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert (detect().name, detect().gpus, detect().used_memory()) == (name, count, 7 * count)


@pytest.mark.parametrize(
    "setting", [("CUDA_VISIBLE_DEVICES", ""), ("CUDA_VISIBLE_DEVICES", "-1"), ("SPACES_ZERO_GPU", "true")]
)
def test_a_hidden_or_lent_card_is_not_used(fit, monkeypatch, setting):
    fit(L4)
    monkeypatch.setenv(*setting)
    assert detect().device == "cpu"


def test_a_space_is_sized_by_what_it_is_told(fit, monkeypatch):
    fit()
    for setting in {"SPACE_ID": "ada/desk", "MEMORY": "16G", "CPU_CORES": "2"}.items():
        monkeypatch.setenv(*setting)
    assert (detect().name, detect().memory) == ("CPU, 2 cores", 16 * 10**9)
