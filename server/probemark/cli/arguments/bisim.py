"""The flags of bisim's command lines that have no counterpart of the same name. `--help` leaves them out."""

import argparse
import contextlib
import os

from probemark.cli.arguments.commands import Commands

COMMON = ("--root", "--timeout", "--registry")
# They tune a fixed number of probes, or a time for each. Here a search has a budget and a loop a count of steps.
WITHOUT_EFFECT = {
    "hash": (*COMMON, "--count"),
    "diff": (*COMMON, "--count", "--no-grow"),
    "check": (*COMMON, "--no-grow"),
    "merge-check": (*COMMON, "--count"),
    "witness add": COMMON,
    "witness list": COMMON,
    "lookup": COMMON,
    "reach": COMMON,
    "mint": COMMON,
}
# The others find the root from the file that they are given.
IN_ROOT = ("check", "merge-check", "lookup", "init", "install-hook")


def add_commands(commands: Commands) -> None:
    for name in IN_ROOT:
        commands[name].add_argument("--root", action=_EnterFolder, help=argparse.SUPPRESS)
    for name, flags in WITHOUT_EFFECT.items():
        for flag in flags:
            action = "store_true" if flag == "--no-grow" else "store"
            with contextlib.suppress(argparse.ArgumentError):  # The command has that flag in earnest.
                commands[name].add_argument(flag, action=action, dest="unused", help=argparse.SUPPRESS)
    for flag in ("--input", "--init", "--calls"):
        commands["witness add"].add_argument(flag, help=argparse.SUPPRESS)


class _EnterFolder(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _found: object, folder: object, _flag: object = None) -> None:
        try:
            os.chdir(str(folder))
        except (OSError, ValueError):
            parser.error(f"--root names no folder that can be entered: {folder!r}")
