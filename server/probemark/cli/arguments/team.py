"""The arguments of `merge-check`, `install-hook` and `mcp`, and those of `check` that serve a CI system."""

import argparse

from probemark.cli.arguments.commands import FAIL_ON, Commands
from probemark.cli.arguments.judge import add_callers_budget

FORMATS = ("text", "jsonl", "markdown", "sarif", "github")


def add_commands(commands: Commands) -> None:
    check = commands["check"]
    check.add_argument("--format", choices=FORMATS, default="text", help="for a program or a CI system")
    check.add_argument("--summary", metavar="FILE", help="also append the Markdown report to this file")
    check.add_argument(
        "--shard", metavar="I/N", type=_shard, default=(1, 1), help="judge only the I-th of N shares of the targets"
    )
    merge = commands.add("merge-check", "judging.merge:merge_check", "find conflicts of behavior between two branches")
    merge.add_argument("base", metavar="BASE", help="where they parted (`main...` is the merge base with ours)")
    merge.add_argument("--ours", metavar="REF", default="HEAD", help="default: HEAD")
    merge.add_argument("--theirs", metavar="REF", required=True)
    add_callers_budget(merge)
    merge.epilog = "exit codes: 0 no conflict, 2 a conflict, 3 unverified, 4 usage error or failure"
    hook = commands.add("install-hook", "setup:install", "judge what is staged before each commit", runs_code=False)
    hook.add_argument("--fail-on", choices=FAIL_ON, default="witness", help="as for check (default: witness)")
    hook.add_argument("--remove", action="store_true", help="take it out, and put back the hook that was there")
    commands.add("mcp", "mcp:serve", "serve a coding agent over the Model Context Protocol", has_json=False)


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and len(text) < 20 and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 1/4, counted from 1")
    return int(index), int(count)
