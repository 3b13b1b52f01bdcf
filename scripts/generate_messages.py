"""Usage: generate_messages.py PROTOC_C onnx-ml.proto FOLDER

Runs protoc-c, then has the header rename every function and descriptor to rw_NAME. A program that
generates the same messages for itself can then link librewire statically.
"""

import re
import subprocess
import sys
from pathlib import Path

protoc, proto, folder = map(Path, sys.argv[1:])
subprocess.run([protoc, "--proto_path", proto.parent, "--c_out", folder, proto], check=True)

header = folder / f"{proto.stem}.pb-c.h"
text = header.read_text(encoding="utf-8")
renames = (f"#define {name} rw_{name}\n" for name in sorted({*re.findall(r"\bonnx__\w+", text)}))
header.write_text("".join(renames) + text, encoding="utf-8")
