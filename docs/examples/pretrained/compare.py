"""Optimize the models that download.py wrote, and compare what they say before and after."""

from __future__ import annotations

import argparse
import subprocess
import sys
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
import transformers as hf
from download import MINILM, MODELS, SMOLLM, WHISPER
from numpy.typing import NDArray

Array = NDArray[Any]
BEFORE, AFTER = "model.onnx", "optimized.onnx"
NEW_TOKENS = 32
SAMPLE_RATE = 16000


def optimize(folder: Path) -> bool:
    """Returns whether every attention block was fused: each has one Softmax until it is."""
    command = ["rewire", "optimize", str(folder / BEFORE), "-o", str(folder / AFTER)]
    subprocess.run([*command, "--target", "ort"], check=True, stdout=subprocess.DEVNULL)
    before, after = (
        [node.op_type for node in onnx.load(folder / file).graph.node] for file in (BEFORE, AFTER)
    )
    blocks, fused = before.count("Softmax"), sum(op.endswith("Attention") for op in after)
    print(f"{folder.name}: {fused} of {blocks} attention blocks fused;", end=" ")
    print(f"{len(before)} -> {len(after)} nodes", flush=True)
    return fused == blocks


def load(path: Path) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def greedy(
    path: Path, prompt: list[int], stop: int, other_inputs: Callable[[int, int], dict[str, Array]]
) -> list[int]:
    """`other_inputs` is given the number of tokens in the cache, and the number in all."""
    session = load(path)
    past = {
        i.name: np.zeros((1, i.shape[1], 0, i.shape[3]), "f2" if "float16" in i.type else "f4")
        for i in session.get_inputs()
        if i.name.startswith("past.")
    }
    tokens, cached = list(prompt), 0
    while len(tokens) < len(prompt) + NEW_TOKENS and tokens[-1] != stop:
        feed = {"input_ids": np.array([tokens[cached:]]), **other_inputs(cached, len(tokens))}
        logits, *present = session.run(None, feed | past)
        past, cached = dict(zip(past, present, strict=True)), len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def same_tokens(name: str, tokenizer: Any, decode: Callable[[str], list[int]]) -> bool:
    before, after = decode(BEFORE), decode(AFTER)
    print(f"{name}: {len(before)} tokens, {tokenizer.decode(before)!r}")
    print("  the same after" if before == after else f"  but after: {tokenizer.decode(after)!r}")
    return before == after


def chat(folder: Path) -> bool:
    def positions(cached: int, total: int) -> dict[str, Array]:
        ids = np.arange(total)[None]
        return {"attention_mask": np.ones_like(ids), "position_ids": ids[:, cached:]}

    tokenizer = hf.AutoTokenizer.from_pretrained(SMOLLM)
    question = [{"role": "user", "content": "Why is the sky blue?"}]
    prompt = tokenizer.apply_chat_template(question, add_generation_prompt=True)["input_ids"]
    stop = tokenizer.eos_token_id
    return same_tokens(
        folder.name, tokenizer, lambda f: greedy(folder / f, prompt, stop, positions)
    )


def read_sound(path: Path | None) -> Array:
    if path is None:
        seconds = np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
        return np.asarray(0.3 * np.sin(2 * np.pi * 220 * seconds * (1 + seconds)))
    with wave.open(str(path)) as file:
        if file.getparams()[:3] != (1, 2, SAMPLE_RATE):
            sys.exit(f"{path} is not mono 16-bit sound at {SAMPLE_RATE} Hz")
        return np.asarray(np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15)


def transcribe(folder: Path, sound: Array) -> bool:
    processor = hf.WhisperProcessor.from_pretrained(WHISPER)
    features = processor(sound, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    tokenizer = processor.tokenizer
    start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    prompt, stop = tokenizer.convert_tokens_to_ids(start), tokenizer.eos_token_id

    def decode(file: str) -> list[int]:
        (audio,) = load(folder / "whisper-encoder" / file).run(None, {"input_features": features})
        return greedy(folder / "whisper-decoder" / file, prompt, stop, lambda *_: {"audio": audio})

    return same_tokens("whisper", tokenizer, decode)


def embed(folder: Path) -> bool:
    sentences = ["A short one.", "A longer sentence, so that the other has to be padded."]
    tokenizer = hf.AutoTokenizer.from_pretrained(MINILM)
    feed = dict(tokenizer(sentences, padding=True, return_token_type_ids=True, return_tensors="np"))
    before, after = (load(folder / file).run(None, feed)[0] for file in (BEFORE, AFTER))
    error = float(np.abs(before - after).max() / np.abs(before).max())
    print(f"{folder.name}: embeddings differ by {error:.1e} of their largest element")
    return error < 1e-4


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sound", type=Path, help="a .wav file for Whisper; by default a tone")
    args = parser.parse_args()
    passed = [optimize(args.folder / name) for name in MODELS]
    passed.append(embed(args.folder / "minilm"))
    passed.append(transcribe(args.folder, read_sound(args.sound)))
    passed.append(chat(args.folder / "smollm2-fp32"))
    chat(args.folder / "smollm2-fp16")  # rounding to float16 may decide a near tie either way
    sys.exit(0 if all(passed) else 1)
