"""Writes .rw files as the C array that compiler/program/shipped.h declares."""

import argparse
from pathlib import Path


def c_string(data: bytes) -> str:
    plain = set(range(0x20, 0x7F)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data) + '"'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    lines = [
        '#include "compiler/program/shipped.h"',
        "const rw_shipped_source rw_shipped_sources[] = {",
    ]
    for source in arguments.sources:
        lines.append(f'{{{c_string(source.stem.encode())}, ""')
        lines += map(c_string, source.read_bytes().splitlines(keepends=True))
        lines.append("},")
    lines.append("{0}};")
    arguments.output.write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
