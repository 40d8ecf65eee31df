"""Starts a throwaway PostgreSQL server in the scratch folder. It has a socket there, and no address on a network."""

import contextlib
import functools
import glob
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from probemark import system
from probemark.errors import UserError
from probemark.protocol.world import WITHOUT_TRIGGERS, PostgresServer

# Where Debian, Red Hat, Homebrew and Postgres.app keep the server's programs, which are then not on PATH.
USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin", "/Applications/Postgres.app/Contents/Versions/*/bin",
)  # fmt: skip
START_SECONDS = 30.0
SETTINGS = {
    "listen_addresses": "", "fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "autovacuum": "off",
    "wal_level": "minimal", "max_wal_senders": "0", "max_wal_size": "128MB", "shared_buffers": "32MB",
    "max_connections": "300", "dynamic_shared_memory_type": "mmap", "log_min_messages": "fatal",
    "log_min_error_statement": "panic", "temp_file_limit": "256MB",
}  # fmt: skip
# The project's code is no superuser, who could have the server run programs and write files.
ROLE = f"""\
CREATE ROLE {PostgresServer.user} LOGIN CREATEDB
ALTER SCHEMA public OWNER TO {PostgresServer.user}
CREATE SCHEMA probemark AUTHORIZATION {PostgresServer.user}
CREATE FUNCTION probemark.without_triggers() RETURNS text LANGUAGE sql SECURITY DEFINER AS $${WITHOUT_TRIGGERS}$$
"""
WAY_OUT = 'Set database = "sqlite" under [tool.probemark] to do without it.'


def postgres_programs() -> str:
    """The folder of the server's programs: those on PATH, or else the newest. Empty if there are none."""
    return _programs_on(os.environ.get("PATH", ""))


@functools.cache
def _programs_on(path: str) -> str:
    folders = [folder for pattern in USUAL_FOLDERS for folder in glob.glob(pattern)]
    folders.sort(key=lambda folder: list(map(int, re.findall(r"\d+", folder))), reverse=True)
    found = system.find_program("initdb", path=os.pathsep.join([path, *folders]))
    return os.path.dirname(os.path.realpath(found)) if found else ""


class ThrowawayServer:
    def __init__(self, programs: str, folder: Path, watchdog: system.Watchdog) -> None:
        """Returns once it takes connections. `folder` does not exist yet."""
        self.address = PostgresServer(str(folder))
        self._folder, self._watchdog = folder, watchdog
        data, postgres = str(folder / "data"), os.path.join(programs, "postgres")
        folder.mkdir(0o700)
        options: dict[str, Any] = {"cwd": folder, "env": {}, **system.without_privileges(folder)}
        initdb = [
            os.path.join(programs, "initdb"),
            "--no-sync",
            "--username=postgres",
            "--encoding=UTF8",
            "--no-locale",
        ]
        _run([*initdb, data], "", options)
        _run([postgres, "--single", "-F", "-D", data, "template1"], ROLE, options)
        (folder / "data" / "pg_hba.conf").write_text(f"local all {PostgresServer.user} trust\n", encoding="ascii")
        settings = (f"--{name}={value}" for name, value in SETTINGS.items())
        with (folder / "log").open("wb") as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            command = [postgres, "-D", data, "-k", f'"{folder}"', *settings]
            self._process = subprocess.Popen(command, **streams, **options, **system.IN_OWN_TREE)
        watchdog.adopt(self._process.pid)
        self._wait_until_ready()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        system.end_at_once(self._process)
        self._watchdog.release(self._process.pid)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.is_running() and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if b"\nready" in (self._folder / "data" / "postmaster.pid").read_bytes():
                    return
            time.sleep(0.005)
        said = (self._folder / "log").read_text(errors="replace")
        self.close()
        raise _failure(said)


def _run(command: list[str], given: str, options: dict[str, Any]) -> None:
    try:
        done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=START_SECONDS, **options)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failure(str(error)) from None
    if done.returncode:
        raise _failure(done.stderr)


def _failure(said: str) -> UserError:
    cause = " ".join(said.split())[-300:].rstrip(".") or "it said nothing"
    return UserError(f"The scratch PostgreSQL server did not start: {cause}. {WAY_OUT}")
