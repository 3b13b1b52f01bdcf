"""Export real architectures, with seeded random weights, as ONNX test cases.

    python -m tests.export OUTDIR [NAME...] [--layers N] [--full-size] [--raw-metadata] [--list]

Each case is OUTDIR/NAME/{model.onnx, feeds.npz, case.json}, checked against PyTorch.
Nothing is downloaded. A recipe is skipped unless its environment is the running one:

    *-dynamo, *-dynamo-opt   torch 2.13, torchvision, transformers 5.17, onnxscript
    *-ts (TorchScript)       torch 2.6, transformers 4.48

Both also need onnx, onnxruntime and ml_dtypes.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path

from . import corpus, further
from .describe import (
    LEGACY,
    Recipe,
    Size,
)
from .write import write_case


def main(recipes: Sequence[Recipe]) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("outdir", type=Path, nargs="?")
    parser.add_argument("names", nargs="*", help="recipes to export (default: all)")
    parser.add_argument("--layers", type=int, help="number of layers (image CNNs: per stage)")
    parser.add_argument("--full-size", action="store_true", help="use the published dimensions")
    parser.add_argument(
        "--raw-metadata",
        action="store_true",
        help="leave metadata as exported, local paths included",
    )
    parser.add_argument("--list", action="store_true", help="describe the recipes and stop")
    args = parser.parse_intermixed_args()
    known = {recipe.name: recipe for recipe in recipes}
    if args.list:
        print("\n".join(f"{r.name}: {r.about}" for r in recipes))
        return 0
    if args.outdir is None:
        parser.error("OUTDIR is required")
    if unknown := set(args.names) - set(known):
        parser.error(f"unknown recipes: {', '.join(sorted(unknown))}")
    args.outdir.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in args.names or known:
        if known[name].dynamo == LEGACY:
            print(f"skip {name}: needs transformers {5 if LEGACY else 4}.x", flush=True)
            failed |= bool(args.names)
            continue
        try:
            # Staged, so that a failed export leaves an existing case as it was.
            with tempfile.TemporaryDirectory(dir=args.outdir) as stage:
                error = write_case(
                    known[name], Size(args.layers, args.full_size), Path(stage), args.raw_metadata
                )
                (args.outdir / name).mkdir(exist_ok=True)
                for file in Path(stage).iterdir():
                    file.replace(args.outdir / name / file.name)
            print(f"ok   {name}: relative error {error:.1e}", flush=True)
        except Exception as problem:
            traceback.print_exc()
            print(f"FAIL {name}: {str(problem)[:200]!r}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main([*corpus.RECIPES, *further.RECIPES]))
