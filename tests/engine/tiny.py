"""Models with random weights, small enough to build in a test, saved as a user's local folder would be."""

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

CONTROLS = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]

# As in Qwen3.5: the template opens the tag, and closes it too when thinking is off.
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}:"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endif %}<|im_end|>{% endfor %}"
    "<|im_start|>assistant:<think>{% if enable_thinking is false %}</think>{% endif %}"
)

# Large initial weights make the output depend on every position, so that a wrong cache shows.
COMMON = {"vocab_size": 272, "initializer_range": 0.3, "bos_token_id": None, "eos_token_id": None, "pad_token_id": None}
TEXT = COMMON | {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "tie_word_embeddings": False,
}
HYBRID = TEXT | {
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "rope_parameters": {"rope_theta": 100.0, "partial_rotary_factor": 0.5, "mrope_section": [2, 1, 1]},
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
SIGHT = {
    "vision_config": {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32},
    "vision_start_token_id": 258,
    "vision_end_token_id": 259,
    "image_token_id": 260,
    "video_token_id": 261,
}
CONFIGS = {
    "qwen3": TEXT,
    "qwen3_moe": TEXT | EXPERTS,
    "smollm3": TEXT,
    "gpt2": COMMON | {"n_embd": 32, "n_layer": 2, "n_head": 4, "tie_word_embeddings": False},
    "gemma3_text": TEXT | {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"] * 2},
    "qwen3_5": SIGHT | {"text_config": HYBRID},
    "qwen3_5_moe": SIGHT | {"text_config": HYBRID | EXPERTS | {"shared_expert_intermediate_size": 16}},
}


def build(architecture, folder, template=TEMPLATE):
    """Gives the model and its processor. A byte is a token."""
    vocabulary = {token: index for index, token in enumerate([*sorted(ByteLevel.alphabet()), *CONTROLS])}
    processor = transformers.Qwen2Tokenizer(
        vocabulary, [], unk_token=None, eos_token="<|im_end|>", pad_token="<|im_end|>", extra_special_tokens=CONTROLS
    )
    processor.chat_template = template
    loader = transformers.AutoModelForCausalLM
    if "vision_config" in CONFIGS[architecture]:
        images = transformers.Qwen2VLImageProcessor(patch_size=16)
        processor = transformers.Qwen3VLProcessor(images, processor, transformers.Qwen3VLVideoProcessor(), template)
        loader = transformers.AutoModelForImageTextToText
    torch.manual_seed(0)
    model = loader.from_config(transformers.AutoConfig.for_model(architecture, **CONFIGS[architecture])).eval()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor
