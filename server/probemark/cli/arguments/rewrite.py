"""The arguments of `rewrite`."""

from probemark.cli.arguments.commands import EXIT_CODES, Commands
from probemark.cli.arguments.models import add_model_flags


def add_commands(commands: Commands) -> None:
    purpose = "have a model rewrite a target, and offer the result only if it shows no difference"
    rewrite = commands.add("rewrite", "writing.rewrite:rewrite_target", purpose)
    rewrite.epilog = f"{EXIT_CODES}, for the last proposal"
    rewrite.add_argument("target", metavar="FILE:TARGET")
    rewrite.add_argument("--goal", metavar="TEXT", default="", help="what should be better (default: simplify)")
    rewrite.add_count("--rounds", "requests at most (default: 3)", most=50, default=3)
    rewrite.add_argument("--write", action="store_true", help="change the file; without it, only show the diff")
    add_model_flags(rewrite)
