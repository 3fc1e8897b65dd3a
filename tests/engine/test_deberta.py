import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from components.engine.deberta import project_positions_once

V3 = {"relative_attention": True, "share_att_key": True, "norm_rel_ebd": "layer_norm", "pos_att_type": ["p2c", "c2p"]}
TINY = {"vocab_size": 50, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


@torch.inference_mode()
def test_the_positions_are_projected_once_and_the_verdicts_stay_the_same():
    torch.manual_seed(0)
    config = DebertaV2Config(**V3, **TINY, position_buckets=4, initializer_range=0.5, pooler_hidden_size=16)
    model, lengths = DebertaV2ForSequenceClassification(config).eval(), []
    texts = [torch.randint(1, 50, shape) for shape in [(1, 5), (1, 8), (3, 6)]]  # 8 is also the table's length.
    expected = [model(text).logits for text in texts]
    layer = model.deberta.encoder.layer[0].attention.self.key_proj
    layer.register_forward_hook(lambda _, inputs, __: lengths.append(inputs[0].shape[1]))
    project_positions_once(model)
    assert all(torch.equal(model(text).logits, logits) for text, logits in zip(texts, expected, strict=True))
    assert lengths == [5, 8, 8, 6]
