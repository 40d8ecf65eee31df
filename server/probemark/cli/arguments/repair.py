"""The arguments of `suppose`, `crashes`, `explain` and `repair`."""

from probemark.cli.arguments.commands import Commands


def add_commands(commands: Commands) -> None:
    suppose = commands.add(
        "suppose", "writing.repair:suppose_values", "show what a function does with a given argument"
    )
    suppose.add_argument("target", metavar="FILE:TARGET")
    suppose.add_argument("given", nargs="+", metavar="NAME=VALUE", help="in Python; other parameters are searched")
    suppose.epilog = "exit codes: 0 answered, 3 no input ran it, 4 usage error or failure"
    crashes = commands.add("crashes", "writing.repair:find_crashes", "find inputs that the hints allow and that crash")
    crashes.add_argument("targets", nargs="+", metavar="FILE[:TARGET]")
    crashes.epilog = "exit codes: 0 none found, 1 found, 3 a file could not be run, 4 usage error or failure"
    explain = commands.add("explain", "writing.repair:explain_failure", "find the smallest input that fails just so")
    explain.add_argument(
        "place", nargs="?", metavar="FILE:LINE", help="or FILE:TARGET; default: read a traceback from standard input"
    )
    explain.add_argument("--raises", metavar="NAME", help="the exception that the line raised")
    explain.epilog = "exit codes: 0 explained, 3 no such input was found, 4 usage error or failure"
    repair = commands.add(
        "repair", "writing.repair:repair_target", "mend crashes and violated witnesses with small edits"
    )
    repair.add_argument("target", metavar="FILE:TARGET")
    repair.add_argument("--write", action="store_true", help="change the file; default: only show the edits")
    repair.add_argument("--raises", metavar="NAME", help="mend this crash, whatever the hints say, and no other")
    repair.add_argument("--line", metavar="LINE", type=int, help="the line of the target that raises it")
    repair.add_argument("--base", metavar="REF", help="the baseline to restore from (default: HEAD)")
    repair.epilog = "exit codes: 0 clean or repaired, 1 stuck, 3 no input ran it, 4 usage error or failure"
