"""The arguments of `check`, `diff` and `hash`."""

from probemark.cli.arguments.commands import BASE_HELP, EXIT_CODES, FAIL_ON, Commands, Parser, seconds


def add_commands(commands: Commands) -> None:
    check = commands.add("check", "judging.check:check", "judge every target that the work tree's edits can affect")
    check.add_argument("paths", nargs="*", metavar="PATH", help="only the edits in these files or folders")
    check.add_argument("--base", metavar="REF", help=BASE_HELP)
    head = check.add_mutually_exclusive_group()
    head.add_argument("--head", metavar="REF", help="judge this commit, and not the work tree")
    head.add_argument("--staged", action="store_true", help="judge what is staged, and not the work tree")
    passes = "`change` passes unverified targets; `witness` passes changed ones too"
    check.add_argument("--fail-on", choices=FAIL_ON, default="any", help=passes)
    add_callers_budget(check)
    check.add_argument(
        "--time-limit", metavar="SECONDS", type=seconds, help="for the whole run; the rest is unverified"
    )
    check.add_argument("--no-cache", action="store_true", help="neither use nor store results in the cache on disk")
    diff = commands.add("diff", "judging.judge:diff", "compare two versions of a function, method or class")
    diff.add_argument("old", metavar="OLD:TARGET")
    diff.add_argument("new", metavar="NEW:TARGET")
    for command in (check, diff):
        command.epilog = EXIT_CODES
        command.add_argument("--scripts", action="store_true", help="give each difference a program that shows it")
    address = commands.add("hash", "judging.judge:address", "give a target's address, coverage and examples")
    address.epilog = "exit codes: 0 it has an address, 3 it has none, 4 usage error or failure"
    address.add_argument("target", metavar="FILE:TARGET")


def add_callers_budget(command: Parser) -> None:
    purpose = "time for all the users of the edits (default: 60)"
    command.add_argument("--callers-budget", metavar="SECONDS", type=seconds, help=purpose)
