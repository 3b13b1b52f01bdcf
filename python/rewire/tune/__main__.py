"""Tries the choices that rules mark as a matter of speed, on and off, in ONNX Runtime on this
machine. Keeps the fastest result that agrees with the original, which may be the original.
"""

from __future__ import annotations

import argparse
import math
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import rewire
from rewire import _referee, verify
from rewire._native import encode
from rewire._run import Run
from rewire.tune._measure import Bench
from rewire.tune._search import Search, Trial
from rewire.tune._settings import Settings

_SUFFIX = "ExecutionProvider"
# Any other provider gets standard operators only.
TARGETS = {"CPU": "ort", "CUDA": "ort_cuda", "Dml": "ort_dml", "WebGpu": "ort_webgpu"}
_LONGEST_VERDICT = 200


def _provider(name: str) -> str:
    providers = _referee.providers()
    for provider in providers:
        if name.lower() in (provider.lower(), provider.removesuffix(_SUFFIX).lower()):
            return provider
    raise argparse.ArgumentTypeError(f"this ONNX Runtime has only {', '.join(providers)}")


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="rewire tune", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("-o", "--output", type=Path, metavar="OUT", required=True, help="where to save")
    add("--feeds", type=Path, metavar="FILE.npz", help="typical inputs; by default, made up")
    add("--provider", type=_provider, default="CPU", metavar="P", help="by default CPU")
    add("--threads", type=int, default=0, metavar="N", help="by default, the runtime's choice")
    add("--seconds", type=float, default=60, metavar="S", help="the most to take; by default 60")
    add("--tolerance", type=float, metavar="T", help="by default 1e-4, or 2e-2 for float16")
    add = parser.add_argument_group("where to start, as for `rewire optimize`").add_argument
    add("--target", metavar="NAME", help="by default, the provider's")
    add("--rules", action="append", default=[], metavar="FILE.rw")
    add("-I", action="append", default=[], metavar="DIR", dest="import_folders")
    add("--assume", action="append", default=[], metavar="NAME[=N]")
    add("--enable", action="append", default=[], metavar="GLOB")
    add("--disable", action="append", default=[], metavar="GLOB", help="these rules stay off")
    args = parser.parse_args(argv)
    if not 0 < args.seconds < math.inf:
        parser.error("--seconds must be a positive number")
    if args.threads < 0 or not (args.tolerance or 0) >= 0:
        parser.error("--threads and --tolerance cannot be negative")
    if not args.output.parent.is_dir() or args.output.is_dir():
        parser.error(f"cannot save a file as {args.output}")
    for read in filter(None, (args.feeds, *map(Path, args.rules))):
        if args.output.exists() and read.exists() and args.output.samefile(read):
            parser.error(f"the output would overwrite {read}")
    return args


def start_of(args: argparse.Namespace) -> Settings:
    target = args.target or TARGETS.get(args.provider.removesuffix(_SUFFIX), "onnx")
    lists = args.rules, args.import_folders, args.assume, args.enable, args.disable
    return Settings(target, *map(tuple, lists))


def _as_text(words: str) -> str:
    """A fault quotes names from the model, which must not steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in words[:_LONGEST_VERDICT])


def table(trials: Sequence[Trial]) -> Iterator[str]:
    width = max(len(trial.what) for trial in trials)
    yield f"{'tried':<{width}}  of original  noise  beside the best before it"
    for trial in trials:
        figures = f"{trial.share:11.2f}  {trial.noise:5.0%}" if trial.share else ""
        yield f"{trial.what:<{width}}  {figures:18}  {_as_text(trial.verdict)}"


def _notes(search: Search, args: argparse.Namespace) -> Iterator[str]:
    if not search.finished:
        yield f"{args.seconds:g} seconds were not enough to try everything; give more --seconds"
    if not args.feeds:
        yield "the inputs were made up, and small; give --feeds to time typical ones"
    if search.trials and " is over " in search.trials[0].verdict:
        yield "a model that is quantized, or float16 inside, needs a larger --tolerance"


def save(model: Path, output: Path, settings: Settings | None) -> str:
    """Returns how to get the same file."""
    if settings is None:
        with Run() as run:
            run.load(model)
            run.call(run.c.rw_model_save, run.model, encode(output))
        return f"Nothing was found to be as fast and right, so {output} is the original."
    rewire.optimize(model, output=output, **settings.options())
    command = ["rewire", "optimize", str(model), "-o", str(output), *settings.flags()]
    return f"This gives the same file:\n{shlex.join(command)}"


def tune(args: argparse.Namespace) -> None:
    began = time.monotonic()

    def tell(what: str) -> None:
        print(f"[{time.monotonic() - began:3.0f} of {args.seconds:g} s] {what}", file=sys.stderr)

    # Beside the output there is room for a model of this size, which the system's folder may lack.
    with tempfile.TemporaryDirectory(prefix=".rewire-tune-", dir=args.output.parent) as folder:
        scratch = Path(folder)
        answers = scratch / "answers"
        bench = Bench(args.model, answers, args.feeds, args.provider, args.threads, args.tolerance)
        seconds = 0.98 * args.seconds - 0.5  # the rest is for Python to start and end
        search = Search(args.model, start_of(args), scratch, bench.measure, seconds, tell)
        settings = search.run()
    if search.trials:
        print(*table(search.trials), "", sep="\n", flush=True)
    for note in _notes(search, args):
        print(f"note: {note}", file=sys.stderr)
    print(save(args.model, args.output, settings))


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(argv)
    os.environ["PYTHONSAFEPATH"] = "1"  # the current folder may have come with a model
    try:
        tune(args)
    except (rewire.Error, OSError) as error:
        print(f"rewire tune: {error}", file=sys.stderr)
        return 2 if isinstance(error, rewire.OptionError | verify.CannotVerifyError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
