"""The recipes of the models in tests/cases/models."""

from __future__ import annotations

from .describe import (
    Arch,
    Recipe,
    tiny,
    tiny_seq2seq,
)
from .kinds import cross_decoder, decoder, encoder, mel_encoder, patch_classifier
from .modules import mobilenet, resnet, speech_decoder, unet

SMOL = {
    "vocab_size": 49152,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
}
# Some tiny configurations have an epsilon of 0.01, so that a fusion which loses it shows.
LLAMA_MHA = Arch(
    "LlamaForCausalLM",
    tiny(48, 3, rms_norm_eps=1e-2),
    SMOL
    | {  # SmolLM2-1.7B
        "hidden_size": 2048,
        "intermediate_size": 8192,
        "num_hidden_layers": 24,
        "num_attention_heads": 32,
        "rope_theta": 130000.0,
    },
)
LLAMA_GQA = Arch(
    "LlamaForCausalLM",
    tiny(num_key_value_heads=2),
    SMOL
    | {  # SmolLM2-135M
        "hidden_size": 576,
        "intermediate_size": 1536,
        "num_hidden_layers": 30,
        "num_attention_heads": 9,
        "num_key_value_heads": 3,
        "rope_theta": 100000.0,
    },
)
PHI = Arch("PhiForCausalLM", tiny(64, 2, partial_rotary_factor=0.5), {})  # phi-1.5
PHI3 = Arch("Phi3ForCausalLM", tiny(num_key_value_heads=2), {})  # Phi-3-mini
QWEN2 = Arch(
    "Qwen2ForCausalLM",
    tiny(num_key_value_heads=2, rope_theta=1e6),
    {  # 0.5B
        "hidden_size": 896,
        "intermediate_size": 4864,
        "num_hidden_layers": 24,
        "num_attention_heads": 14,
        "num_key_value_heads": 2,
        "rope_theta": 1e6,
        "tie_word_embeddings": True,
    },
)
GEMMA = Arch(
    "GemmaForCausalLM",
    tiny(48, 3, num_key_value_heads=1, head_dim=32),
    {  # 2B
        "hidden_size": 2048,
        "intermediate_size": 16384,
        "num_hidden_layers": 18,
        "num_attention_heads": 8,
        "num_key_value_heads": 1,
    },
)
GPT2 = Arch("GPT2LMHeadModel", tiny(48, 3, n_inner=80), {})  # 124M
BERT = Arch("BertModel", tiny(), {})  # base
BART = Arch("BartModel", tiny_seq2seq(max_position_embeddings=72), {}, "encoder_layers")  # large
T5 = Arch(
    "T5EncoderModel",
    {"d_model": 48, "d_kv": 16, "num_heads": 4, "d_ff": 80, "vocab_size": 100},
    {},
    "num_layers",
)  # small
VIT = Arch(
    "ViTForImageClassification",  # base, patch 16
    tiny(48, 3, image_size=32, patch_size=8, num_labels=10, layer_norm_eps=1e-2),
    {"num_labels": 1000},
)
WHISPER_TINY = tiny_seq2seq(
    num_mel_bins=20, max_source_positions=25, max_target_positions=32, begin_suppress_tokens=None
)
WHISPER_ENCODER = Arch("WhisperModel", WHISPER_TINY, {}, "encoder_layers")  # whisper-tiny
WHISPER_DECODER = Arch("WhisperForConditionalGeneration", WHISPER_TINY, {}, "decoder_layers")

RECIPES = [
    Recipe(
        "llama-mha-eager-dynamo",
        "decoder",
        18,
        decoder(LLAMA_MHA, "eager", past=False, positions=None),
        "Llama with eager multi-head attention, no cache and positions computed in the graph.",
    ),
    Recipe(
        "llama-mha-pos1d-dynamo",
        "decoder",
        18,
        decoder(LLAMA_MHA, "sdpa", past=False, positions=("sequence",)),
        "Llama with SDPA, no cache and 1-D position ids shared by the batch.",
    ),
    Recipe(
        "llama-mha-static-dynamo-opt",
        "decoder",
        18,
        decoder(LLAMA_MHA, "sdpa", past=False, mask=False, positions=None),
        "Llama with static shapes and token ids as its only input.",
        static=True,
    ),
    Recipe(
        "llama-mha-past-eager-fp16-ts",
        "decoder",
        17,
        decoder(LLAMA_MHA, "eager"),
        "Half-precision Llama with eager multi-head attention and a KV cache.",
        half=True,
    ),
    Recipe(
        "llama-gqa-past-dynamo",
        "decoder",
        18,
        decoder(LLAMA_GQA, "sdpa"),
        "Llama with grouped-query SDPA and a KV cache, unoptimised.",
    ),
    Recipe(
        "llama-gqa-past-eager-dynamo-opt",
        "decoder",
        18,
        decoder(LLAMA_GQA, "eager"),
        "Llama with eager grouped-query attention, a KV cache and node metadata.",
        metadata=True,
    ),
    Recipe(
        "llama-gqa-past-fp16-dynamo",
        "decoder",
        18,
        decoder(LLAMA_GQA, "sdpa"),
        "Half-precision Llama with grouped-query SDPA and a KV cache.",
        half=True,
    ),
    Recipe(
        "llama-gqa-past-opset23-dynamo-opt",
        "decoder",
        23,
        decoder(LLAMA_GQA, "sdpa"),
        "Llama with a KV cache at opset 23, where the exporter emits some fused operators.",
    ),
    Recipe(
        "llama-gqa-past-ts",
        "decoder",
        14,
        decoder(LLAMA_GQA, "sdpa"),
        "Llama with grouped-query SDPA and a KV cache, traced like most published files.",
    ),
    Recipe(
        "phi-past-dynamo",
        "decoder",
        18,
        decoder(PHI, "sdpa"),
        "Phi with partial rotary, biased projections and parallel attention and MLP.",
    ),
    Recipe(
        "phi3-past-dynamo-opt",
        "decoder",
        18,
        decoder(PHI3, "sdpa"),
        "Phi-3 with packed qkv and packed gate/up projections.",
    ),
    Recipe(
        "qwen2-past-eager-ts",
        "decoder",
        14,
        decoder(QWEN2, "eager"),
        "Qwen2 with biased q, k and v projections and eager grouped-query attention.",
    ),
    Recipe(
        "gemma-past-dynamo",
        "decoder",
        20,
        decoder(GEMMA, "sdpa"),
        "Gemma with one KV head, heads wider than the model and (1 + weight) RMS norms.",
    ),
    Recipe(
        "gpt2-past-eager-ts",
        "decoder",
        13,
        decoder(GPT2, "eager"),
        "GPT-2 with Gemm projections, packed qkv, a Where causal mask and tanh GELU.",
    ),
    Recipe(
        "whisper-encoder-dynamo",
        "speech",
        18,
        mel_encoder(WHISPER_ENCODER, "sdpa"),
        "Whisper encoder with a fixed frame count and node metadata.",
        metadata=True,
    ),
    Recipe(
        "whisper-decoder-dynamo",
        "speech",
        18,
        cross_decoder(WHISPER_DECODER, "eager", False),
        "Whisper decoder's first step, which returns the self- and cross-attention caches.",
    ),
    Recipe(
        "whisper-decoder-past-dynamo-opt",
        "speech",
        18,
        cross_decoder(WHISPER_DECODER, "sdpa", True),
        "Whisper decoder with a growing self-attention cache and a fixed cross-attention one.",
    ),
    Recipe(
        "whisper-decoder-past-ts",
        "speech",
        14,
        cross_decoder(WHISPER_DECODER, "eager", True),
        "Traced Whisper decoder with both caches and eager attention.",
    ),
    Recipe(
        "whisper-openai-split-scale-ts",
        "speech",
        17,
        speech_decoder(fused=False),
        "OpenAI-style Whisper decoder: q and k each scaled, the mask cut to q's length.",
    ),
    Recipe(
        "whisper-openai-causal-dynamo-opt",
        "speech",
        18,
        speech_decoder(fused=True),
        "OpenAI-style Whisper decoder whose is_causal mask is built from q's and k's shapes.",
    ),
    Recipe(
        "bert-opset11-ts",
        "encoder",
        11,
        encoder(BERT, "eager", segments=True),
        "BERT with eager attention, decomposed LayerNorm and axes given as attributes.",
    ),
    Recipe(
        "bert-opset14-sdpa-ts",
        "encoder",
        14,
        encoder(BERT, "sdpa", segments=True),
        "BERT with traced SDPA, whose scale is computed from the query's shape.",
    ),
    Recipe(
        "bert-opset20-dynamo-opt",
        "encoder",
        20,
        encoder(BERT, "sdpa", segments=True),
        "BERT with LayerNormalization and Gelu operators and node metadata.",
        metadata=True,
    ),
    Recipe(
        "bert-int8-ts",
        "encoder",
        17,
        encoder(BERT, "eager", segments=True),
        "BERT after onnxruntime's dynamic int8 quantisation.",
        int8=True,
    ),
    Recipe(
        "bart-encoder-eager-ts",
        "encoder-decoder",
        17,
        encoder(BART, "eager"),
        "BART encoder, whose attention folds the heads into the batch axis.",
    ),
    Recipe(
        "t5-encoder-dynamo",
        "encoder-decoder",
        18,
        encoder(T5, "eager"),
        "T5 encoder with unscaled attention and a relative position bias shared by its layers.",
    ),
    Recipe(
        "vit-static-ts",
        "vision",
        17,
        patch_classifier(VIT, "eager"),
        "ViT classifier with static shapes and unmasked attention.",
        static=True,
    ),
    Recipe(
        "resnet-batchnorm-dynamo",
        "vision",
        18,
        resnet,
        "Narrow bottleneck ResNet with its BatchNormalization nodes still present.",
    ),
    Recipe(
        "mobilenetv3-dynamo",
        "vision",
        18,
        mobilenet,
        "Narrow MobileNetV3 with depthwise convolutions, hard-swish and squeeze-excite.",
    ),
    Recipe(
        "unet-groupnorm-ts",
        "diffusion",
        17,
        unet,
        "Two UNet blocks with GroupNorm, SiLU, a time embedding and attention over pixels.",
    ),
]
