"""Runs the corpus on the execution provider of a target, and says what is wrong or left to the CPU.

    python tests/python/on_provider.py ort_webgpu|ort_cuda|ort_dml [CASE...]

A result must agree with the original on the CPU, for each feed where the original does so on the
provider. On WebGPU's software driver, whose attention is wrong from 32 queries, such feeds are
left out. docs/providers.md says what to install.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import onnxruntime

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

import harness
from rewire import _referee

PROVIDERS = {
    "ort_cuda": ("CUDAExecutionProvider", {"use_tf32": "0"}),
    "ort_dml": ("DmlExecutionProvider", {}),
    "ort_webgpu": ("WebGpuExecutionProvider", {}),
}
HEAVY = ("MatMul", "Gemm", "Conv", "Attention", "Normalization", "Norm", "Gelu", "Embedding", "MoE")


def open_session(path, target):
    name, settings = PROVIDERS[target]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_profiling = True
    options.profile_file_prefix = str(path)
    if target != "ort_webgpu":
        return onnxruntime.InferenceSession(
            path, options, [(name, settings)], enable_fallback=False
        )
    import onnxruntime_ep_webgpu

    onnxruntime.register_execution_provider_library("gpu", onnxruntime_ep_webgpu.get_library_path())
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == name]
    options.add_provider_for_devices(devices[:1], settings)
    return onnxruntime.InferenceSession(path, options, enable_fallback=False)


def most_queries(kernels):
    """Of any attention operator."""
    operands = [k["input_type_shape"][0] for k in kernels if k["op_name"].endswith("Attention")]
    return max((shape[1] for operand in operands for shape in operand.values()), default=0)


def try_model(path, target, feeds):
    """Each feed's outputs or error, each one's most queries, and the heavy operators on the CPU."""
    session, answers = open_session(path, target), []
    for feed in feeds:
        try:
            answers.append(_referee.run(session, feed))
        except Exception as error:
            answers.append(_referee.one_line(error))
    runs = [{}]
    for event in json.loads(Path(session.end_profiling()).read_text()):
        if event["name"] == "model_run":
            runs.append({})
        elif "input_type_shape" in event["args"]:
            runs[-1][event["name"]] = event["args"]
    on_cpu = [k["op_name"] for k in runs[0].values() if k["provider"] == _referee.CPU]
    assert len(on_cpu) < len(runs[0]) or isinstance(answers[0], str), "the provider ran nothing"
    queries = [most_queries(run.values()) for run in runs]
    return answers, queries, Counter(name for name in on_cpu if name.endswith(HEAVY))


def alone(*arguments):
    """WebGPU gives wrong answers after other models in one process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(try_model, *arguments).result()


def fault(want, got, case):
    if isinstance(got, str):
        return got
    return "; ".join(_referee.compare_outputs({}, want, got, case.tolerance)[1])


def check(case, target, flags, folder):
    """Returns the faults."""
    harness.optimize(case.path, folder, "--target", target, *flags)
    feeds = case.feeds()
    wanted = list(_referee.answers(_referee.open_session(folder / "in.onnx"), feeds))
    after, queries, cpu_after = alone(folder / "out.onnx", target, feeds)
    wrong = {
        number: how
        for number, want in enumerate(wanted)
        if (how := fault(want, after[number], case))
        and not (os.environ.get("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER") and queries[number] >= 32)
    }
    if not wrong and not cpu_after:
        return []
    before, _, cpu_before = alone(folder / "in.onnx", target, feeds)
    faults = [
        f"feed {n}: {how}" for n, how in wrong.items() if not fault(wanted[n], before[n], case)
    ]
    if cpu_after.total() > cpu_before.total():
        faults.append(f"on the CPU: {dict(cpu_after)}, and before: {dict(cpu_before)}")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=PROVIDERS)
    parser.add_argument("cases", nargs="*")
    args, flags = parser.parse_known_args()
    failed = 0
    cases = [harness.case(name) for name in args.cases] or harness.cases("models", "recent")
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            try:
                faults = check(case, args.target, flags, Path(folder))
            except Exception as error:
                faults = [_referee.one_line(error)]
        print(f"{case.name}: {'; '.join(faults)[:500] or 'right'}", flush=True)
        failed += bool(faults)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
