"""Serve an editor of .rw files, by the Language Server Protocol on the standard streams."""

import argparse
import os
import tempfile
from pathlib import Path

from rewire.lsp._server import Server


def main() -> None:
    parser = argparse.ArgumentParser(prog="rewire lsp", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("-I", action="append", default=[], metavar="DIR", help="look for imports here too")
    add("--stdio", action="store_true", help="the default, which some editors spell out")
    folders = [os.path.abspath(folder) for folder in parser.parse_args().I]
    with tempfile.TemporaryDirectory(prefix="rewire-shipped-") as shipped:
        Server(folders, Path(shipped)).start_io()


if __name__ == "__main__":
    main()
