"""These tests compare a build for another platform with the native one. See docs/platforms.md."""

import shlex
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, help="the build folder of the other platform")
    parser.addoption("--runner", default="", help="the command that runs its programs")


@pytest.fixture
def foreign(pytestconfig):
    """foreign(name) is the command line that starts one of the other platform's commands."""

    def command(name):
        tools = pytestconfig.getoption("build").resolve() / "tools"
        (program,) = (
            p
            for p in tools.rglob(name + "*")
            if p.is_file() and p.stem == name and p.suffix in ("", ".exe")
        )
        return [*shlex.split(pytestconfig.getoption("runner")), program]

    return command
