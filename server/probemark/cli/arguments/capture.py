"""The arguments of `capture`, `attach` and `verify`."""

import argparse

from probemark.cli.arguments.commands import BASE_HELP, EXIT_CODES, FAIL_ON, Commands


def add_commands(commands: Commands) -> None:
    capture = commands.add("capture", "judging.capture:capture", "run a command, and record its calls as inputs")
    capture.epilog = "exit code: the command's own, or 4 if it cannot be started"
    attach = commands.add(
        "attach", "judging.capture:attach", "store now what a running capture has recorded", runs_code=False
    )
    attach.add_argument("pid", metavar="PID", type=int, help="the capture, or any Python that it runs")
    verify = commands.add("verify", "judging.verify:verify", "record a command's calls, then judge the edits with them")
    verify.epilog = EXIT_CODES
    verify.add_argument("--base", metavar="REF", help=BASE_HELP)
    verify.add_argument("--head", metavar="REF", help="the version to judge (default: the work tree)")
    verify.add_argument("--fail-on", choices=FAIL_ON, default="any", help="as for check")
    verify.add_argument("--changed-only", action="store_true", help="judge the edited targets, and not their users")
    modules = "record only these modules and packages, separated by commas"
    for parser in (capture, verify):
        parser.add_argument("--modules", metavar="M", action="extend", type=_names, default=[], help=modules)
        parser.add_argument("words", metavar="-- COMMAND", nargs=argparse.REMAINDER, help="such as: -- pytest -q")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()
