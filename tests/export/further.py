"""Recipes of architectures outside tests/cases, to see how far the rules carry over."""

from __future__ import annotations

from .describe import (
    Arch,
    Recipe,
    tiny,
    tiny_seq2seq,
)
from .kinds import (
    backbone,
    cross_decoder,
    decoder,
    encoder,
    uncached_cross_decoder,
    waveform_encoder,
)
from .modules import torch_encoder

GROUPED = tiny(num_key_value_heads=2)
PATCHES = tiny(48, 3, image_size=32, patch_size=8)

MISTRAL = Arch("MistralForCausalLM", GROUPED | {"sliding_window": 4}, {})
QWEN3 = Arch("Qwen3ForCausalLM", GROUPED | {"head_dim": 32}, {})
NEOX = Arch("GPTNeoXForCausalLM", tiny(64, 2), {})
GPTJ = Arch("GPTJForCausalLM", tiny(64, 2, rotary_dim=16), {})
FALCON = Arch("FalconForCausalLM", tiny(), {})
OPT = Arch("OPTForCausalLM", tiny(ffn_dim=80, word_embed_proj_dim=64), {})
BLOOM = Arch("BloomForCausalLM", tiny(), {})
GEMMA2 = Arch(
    "Gemma2ForCausalLM",
    GROUPED
    | {
        "head_dim": 16,
        "sliding_window": 4,
        "query_pre_attn_scalar": 24,
        "attn_logit_softcapping": 5.0,
    },
    {},
)
STABLELM = Arch("StableLmForCausalLM", tiny(64, 2, num_key_value_heads=2), {})
OLMO = Arch("OlmoForCausalLM", tiny(clip_qkv=3.0), {})
OLMO2 = Arch("Olmo2ForCausalLM", GROUPED, {})
COHERE = Arch("CohereForCausalLM", GROUPED, {})
BIGCODE = Arch("GPTBigCodeForCausalLM", tiny(), {})
STARCODER2 = Arch("Starcoder2ForCausalLM", GROUPED, {})
DISTILBERT = Arch("DistilBertModel", tiny(hidden_dim=80), {})
ROBERTA = Arch("RobertaModel", tiny(), {})
ALBERT = Arch("AlbertModel", tiny(embedding_size=32), {})
DEBERTA = Arch(
    "DebertaV2Model",
    tiny(relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"]),
    {},
)
MODERNBERT = Arch("ModernBertModel", tiny(local_attention=4, cls_token_id=1, sep_token_id=2), {})
MPNET = Arch("MPNetModel", tiny(), {})
CLIP_TEXT = Arch("CLIPTextModel", tiny(), {})
CLIP_VISION = Arch("CLIPVisionModel", PATCHES, {})
DINOV2 = Arch("Dinov2Model", PATCHES, {})
SWIN = Arch(
    "SwinModel",
    {
        "image_size": 32,
        "patch_size": 2,
        "embed_dim": 16,
        "depths": [2, 2],
        "num_heads": [2, 4],
        "window_size": 4,
    },
    {},
    "num_layers",
)
CONVNEXT = Arch(
    "ConvNextModel",
    {"image_size": 32, "hidden_sizes": [16, 32], "depths": [2, 2]},
    {},
    "num_stages",
)
WAV2VEC2 = Arch(
    "Wav2Vec2Model",
    tiny(
        conv_dim=[16, 16],
        conv_stride=[5, 4],
        conv_kernel=[10, 8],
        num_conv_pos_embeddings=8,
        num_conv_pos_embedding_groups=4,
    ),
    {},
)
T5 = Arch(
    "T5Model",
    {
        "d_model": 48,
        "d_kv": 16,
        "num_heads": 4,
        "d_ff": 80,
        "vocab_size": 100,
        "num_layers": 2,
        "feed_forward_proj": "gated-gelu",
    },
    {},
    "num_decoder_layers",
)
SEQ2SEQ = tiny_seq2seq(max_position_embeddings=72)
MARIAN = Arch("MarianMTModel", SEQ2SEQ, {}, "decoder_layers")
BART = Arch("BartForConditionalGeneration", SEQ2SEQ, {}, "decoder_layers")

RECIPES = [
    Recipe(
        "mistral-past-ts", "decoder", 14, decoder(MISTRAL, "sdpa"), "Mistral with a sliding window."
    ),
    Recipe(
        "mistral-dynamo-opt",
        "decoder",
        18,
        decoder(MISTRAL, "sdpa", past=False),
        "Mistral with a sliding window and no cache.",
    ),
    Recipe(
        "qwen3-past-dynamo", "decoder", 18, decoder(QWEN3, "sdpa"), "Qwen3 with norms on q and k."
    ),
    Recipe(
        "qwen3-past-eager-fp16-dynamo-opt",
        "decoder",
        21,
        decoder(QWEN3, "eager"),
        "Half-precision Qwen3.",
        half=True,
    ),
    Recipe(
        "neox-past-eager-ts",
        "decoder",
        14,
        decoder(NEOX, "eager"),
        "GPT-NeoX with qkv packed head by head.",
    ),
    Recipe("neox-past-dynamo-opt", "decoder", 20, decoder(NEOX, "sdpa"), "GPT-NeoX with SDPA."),
    Recipe(
        "gptj-past-eager-ts",
        "decoder",
        14,
        decoder(GPTJ, "eager"),
        "GPT-J with partial, interleaved rotary.",
    ),
    Recipe(
        "falcon-past-ts",
        "decoder",
        17,
        decoder(FALCON, "sdpa", kv_heads=1),
        "Falcon with multi-query attention.",
    ),
    Recipe(
        "opt-past-eager-ts",
        "decoder",
        13,
        decoder(OPT, "eager", positions=None),
        "OPT with learned positions.",
    ),
    Recipe(
        "bloom-past-eager-ts",
        "decoder",
        14,
        decoder(BLOOM, "eager", positions=None),
        "Bloom with an ALiBi bias.",
    ),
    Recipe(
        "gemma2-eager-dynamo",
        "decoder",
        18,
        decoder(GEMMA2, "eager", past=False),
        "Gemma 2 with soft-capped scores.",
    ),
    Recipe(
        "stablelm-past-ts",
        "decoder",
        17,
        decoder(STABLELM, "sdpa"),
        "StableLM with partial rotary.",
    ),
    Recipe(
        "olmo-past-eager-fp16-ts",
        "decoder",
        17,
        decoder(OLMO, "eager"),
        "Half-precision OLMo with clipped q, k and v.",
        half=True,
    ),
    Recipe(
        "olmo2-past-opset23-dynamo-opt",
        "decoder",
        23,
        decoder(OLMO2, "eager"),
        "OLMo 2 with norms over all heads.",
    ),
    Recipe(
        "cohere-past-dynamo",
        "decoder",
        18,
        decoder(COHERE, "sdpa"),
        "Cohere with interleaved rotary.",
    ),
    Recipe(
        "bigcode-past-dynamo-opt",
        "decoder",
        18,
        decoder(BIGCODE, "sdpa", kv_heads=1),
        "GPT-BigCode with multi-query attention.",
    ),
    Recipe(
        "starcoder2-past-eager-ts",
        "decoder",
        14,
        decoder(STARCODER2, "eager"),
        "StarCoder2 with biases.",
    ),
    Recipe(
        "distilbert-opset12-ts",
        "encoder",
        12,
        encoder(DISTILBERT, "eager"),
        "DistilBERT with masked_fill.",
    ),
    Recipe(
        "roberta-dynamo",
        "encoder",
        18,
        encoder(ROBERTA, "sdpa"),
        "RoBERTa with positions from token ids.",
    ),
    Recipe(
        "albert-ts",
        "encoder",
        14,
        encoder(ALBERT, "sdpa", segments=True),
        "ALBERT with shared layers.",
    ),
    Recipe(
        "deberta-v2-ts",
        "encoder",
        17,
        encoder(DEBERTA, "eager"),
        "DeBERTa-v2 with disentangled attention.",
    ),
    Recipe(
        "modernbert-dynamo-opt",
        "encoder",
        18,
        encoder(MODERNBERT, "sdpa"),
        "ModernBERT with local attention.",
    ),
    Recipe(
        "mpnet-ts", "encoder", 13, encoder(MPNET, "eager"), "MPNet with a relative position bias."
    ),
    Recipe(
        "clip-text-eager-ts",
        "encoder",
        14,
        encoder(CLIP_TEXT, "eager"),
        "CLIP's text tower, with two masks.",
    ),
    Recipe(
        "clip-vision-dynamo-opt",
        "vision",
        20,
        backbone(CLIP_VISION, "sdpa"),
        "CLIP's image tower, with quick GELU.",
    ),
    Recipe("dinov2-ts", "vision", 17, backbone(DINOV2, "sdpa"), "DINOv2 with layer scales."),
    Recipe(
        "swin-ts", "vision", 17, backbone(SWIN, "eager", blocks=4), "Swin with shifted windows."
    ),
    Recipe(
        "convnext-ts",
        "vision",
        14,
        backbone(CONVNEXT, "eager", blocks=0),
        "ConvNeXt with channels-first norms.",
    ),
    Recipe(
        "wav2vec2-ts",
        "speech",
        14,
        waveform_encoder(WAV2VEC2, "eager"),
        "wav2vec 2.0 on raw audio.",
    ),
    Recipe(
        "t5-decoder-ts",
        "encoder-decoder",
        14,
        uncached_cross_decoder(T5, "eager"),
        "T5 decoder with gated GELU.",
    ),
    Recipe(
        "marian-decoder-ts",
        "encoder-decoder",
        14,
        uncached_cross_decoder(MARIAN, "eager"),
        "Marian decoder with heads folded into the batch.",
    ),
    Recipe(
        "bart-decoder-past-dynamo",
        "encoder-decoder",
        18,
        cross_decoder(BART, "sdpa", True),
        "BART decoder with both caches.",
    ),
    Recipe(
        "torch-encoder-ts",
        "encoder",
        17,
        torch_encoder(norm_first=False),
        "nn.TransformerEncoder, whose trace fixes the shapes.",
        static=True,
    ),
    Recipe(
        "torch-encoder-prenorm-dynamo-opt",
        "encoder",
        18,
        torch_encoder(norm_first=True),
        "nn.TransformerEncoder, norms first.",
    ),
]
