"""Usage: collect_notices.py OUTPUT protobuf-c.h [NOTICE]...

Writes the notices of what a wheel holds of other projects, from the copies that it is built with.
"""

import re
import sys
from importlib.metadata import distribution
from pathlib import Path

output, header, *others = map(Path, sys.argv[1:])

comment = header.read_text(encoding="utf-8").partition("*/")[0]
notices = {"protobuf-c, which is linked in": re.sub(r"(?m)^(/\*| \*) ?", "", comment)}

onnx = [path for path in distribution("onnx").files or [] if "licenses" in path.parts]
if "Copyright" not in comment or not onnx:
    sys.exit("protobuf-c's header or the onnx package has lost its notice")
for path in onnx:
    title = f"ONNX, from which the messages and the operators' declarations derive: {path.name}"
    notices[title] = path.read_text(encoding="utf-8")

for other in others:
    title = f"{other.parent.name}, whose runtime is linked in"
    notices[title] = other.read_text(encoding="utf-8")

sections = (f"{title}\n{'=' * len(title)}\n\n{text.strip()}\n" for title, text in notices.items())
output.write_text("\n\n".join(sections), encoding="utf-8")
