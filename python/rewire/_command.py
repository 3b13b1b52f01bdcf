"""Where the `rewire` program hands over the commands that are written in Python."""

import os
import runpy
import sys

_INTERRUPTED = 130


def main(program_folder: str, command: str, *arguments: str) -> None:
    if program_folder:  # for the commands that run the program in their turn
        os.environ["PATH"] = os.pathsep.join([program_folder, *os.get_exec_path()])
    sys.argv[1:] = arguments
    try:
        runpy.run_module(f"rewire.{command}", run_name="__main__", alter_sys=True)
    except ImportError as error:
        extra = "lsp" if command == "lsp" else "verify"
        cause = error.__context__ or error
        print(f"rewire: {command} cannot start: {cause}", file=sys.stderr)
        print(f"    {sys.executable} -m pip install 'onnx-rewire[{extra}]'", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
