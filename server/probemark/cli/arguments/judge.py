"""The arguments of `check`, `diff` and `hash`."""

from __future__ import annotations

from argparse import ArgumentParser

from probemark.cli.arguments.commands import Commands, seconds


def add_commands(commands: Commands) -> None:
    check = commands.add("check", "judge:check", "judge every target that the work tree's edits can affect")
    check.add_argument("paths", nargs="*", metavar="PATH", help="only the edits in these files or folders")
    check.add_argument("--base", metavar="REF", help="the baseline (default: HEAD; `main...` is the merge base)")
    head = check.add_mutually_exclusive_group()
    head.add_argument("--head", metavar="REF", help="judge this commit, and not the work tree")
    head.add_argument("--staged", action="store_true", help="judge what is staged, and not the work tree")
    check.add_argument(
        "--fail-on",
        choices=("any", "change", "witness"),
        default="any",
        help="`change` passes unverified targets; `witness` passes changed ones too",
    )
    add_callers_budget(check)
    check.add_argument("--no-cache", action="store_true", help="neither use nor store results in the cache on disk")
    diff = commands.add("diff", "judge:diff", "compare two versions of a function, method or class")
    diff.add_argument("old", metavar="OLD:TARGET")
    diff.add_argument("new", metavar="NEW:TARGET")
    commands.add("hash", "judge:address", "give a target's address, coverage and examples").add_argument(
        "target", metavar="FILE:TARGET"
    )


def add_callers_budget(command: ArgumentParser) -> None:
    command.add_argument(
        "--callers-budget", metavar="SECONDS", type=seconds, help="time for all the users of the edits (default: 60)"
    )
