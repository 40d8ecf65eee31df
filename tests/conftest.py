"""Scratch projects, kept apart from the settings of whoever runs the tests."""

import itertools
import math
import os
import socket
import sys

import pytest

pytest.register_assert_rewrite("harness")

# Most tests in these folders start whole programs or frameworks.
LONG_FOLDERS = {"capture", "lsp", "released", "reliability", "repair", "speed", "tables", "team", "world"}


def pytest_addoption(parser):
    parser.addoption("--portable", action="store_true", help="run without fork and without the kernel's sandbox")


def pytest_configure(config):
    config.addinivalue_line("markers", "kernel: needs fork or the kernel's sandbox, so `--portable` leaves it out")
    config.addinivalue_line("markers", "portable: `.ci/run thorough` runs it a second time, with `--portable`")
    config.addinivalue_line("markers", "posix: about something that Windows does not have, so it is left out there")
    if sys.platform == "win32":
        leave_out(config, "kernel or posix")
    elif config.getoption("portable"):
        os.environ["PROBEMARK_PORTABLE"] = "1"
        shrink_socket_buffers()
        leave_out(config, "kernel")


def leave_out(config, markers):
    chosen = config.option.markexpr
    config.option.markexpr = f"({chosen}) and not ({markers})" if chosen else f"not ({markers})"


def shrink_socket_buffers():
    """Gives each pair of sockets the 8 KB that macOS gives, and keeps probemark from asking for more."""
    from probemark.system.posix import connections

    def small_pair(*arguments, make=socket.socketpair):
        ends = make(*arguments)
        for end, option in itertools.product(ends, (socket.SO_SNDBUF, socket.SO_RCVBUF)):
            end.setsockopt(socket.SOL_SOCKET, option, connections.BUFFER_BYTES)
        return ends

    socket.socketpair, connections.BUFFER_BYTES = small_pair, 4096  # Linux doubles it.


def pytest_itemcollected(item):
    if item.path.parent.name in LONG_FOLDERS:
        item.add_marker("long")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty project, which is also the current folder."""
    from harness import Repo

    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("PROBEMARK_DEBUG", "1")
    monkeypatch.setattr("probemark.cli.terminal.progress.FIRST_LINE_SECONDS", math.inf)  # Even on a slow machine.
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Repo(root)


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """The first folder on PATH. Its `claude` hides any real one, and no key or setting leads to a real model."""
    from harness import write_program

    home = tmp_path_factory.mktemp("user")
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "PROBEMARK_MODEL", "PROBEMARK_API"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home))  # Windows keeps settings, data and caches there.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    (home / "bin").mkdir()
    write_program(home / "bin" / "claude", "sys.exit('The test did not expect this call.')")
    return home / "bin"
