"""The arguments of `witness` and `reach`."""

from probemark.cli.arguments.commands import Commands
from probemark.cli.arguments.models import add_proposal_flags


def add_commands(commands: Commands) -> None:
    actions = commands.group("witness", "pin what calls must give, in a ledger that is committed with the code")
    add = actions.add("add", "ledger.witness:add", "pin the result of one call")
    add.add_argument("target", metavar="FILE:TARGET")
    add.add_argument("--call", metavar="EXPR", help="run with the names of the target's module in scope")
    add.add_argument("--setup", metavar="CODE", default="", help="statements to run before the call")
    add.add_argument("--note", metavar="TEXT", default="", help="why this result is right")
    result = add.add_argument_group("the result, one of")
    result.add_argument("--expect", metavar="EXPR", help="the value that it must give")
    result.add_argument("--raises", metavar="NAME", help="the exception that it must raise")
    result.add_argument("--run", action="store_true", help="whatever it does now")
    result.add_argument("--old", action="store_true", help="whatever it does in the baseline")
    listing = actions.add(
        "list", "ledger.witness:show_all", "run the witnesses, and show them with the other stored inputs"
    )
    listing.epilog = "exit codes: 0 all hold, 2 one is violated, 3 one is undecided, 4 usage error or failure"
    listing.add_argument("target", nargs="?", metavar="FILE[:TARGET]", help="default: the whole project")
    remove = actions.add("remove", "ledger.witness:remove", "take records out of the ledger")
    remove.add_argument("target", metavar="FILE:TARGET")
    remove.add_argument("ids", nargs="*", metavar="ID", help="as `list` shows it, or its first characters")
    remove.add_argument("--all", action="store_true", help="every record of the target")
    move = actions.add("move", "ledger.witness:move", "file a target's records under its new name")
    move.add_argument("old", metavar="OLD:TARGET")
    move.add_argument("new", metavar="NEW:TARGET")
    export = actions.add("export", "ledger.witness:export_tests", "write the witnesses as a plain pytest file")
    export.add_argument("target", nargs="?", metavar="FILE[:TARGET]", help="default: the whole project")
    export.add_argument("--out", metavar="FILE", help="default: standard output")
    purpose = "search longer for inputs that run unreached code, and keep them"
    reach = commands.add("reach", "ledger.reach:reach_target", purpose)
    reach.add_argument("target", metavar="FILE:TARGET")
    add_proposal_flags(reach)
    coverage = "write the lines that were reached as a coverage.py data file"
    for name in ("check", "hash", "reach"):
        commands[name].add_argument("--coverage-file", metavar="FILE", help=coverage)
