"""The parser of the whole command line, and its `--help`."""

import argparse
import importlib

from probemark import __version__
from probemark.cli.arguments.commands import EXIT_CODES, Commands, Parser, help_formatter

# The modules of this folder that add commands. A later one may add flags to an earlier one's.
FEATURES = (
    "judge", "ledger", "capture", "mint", "rewrite", "prove", "policy", "team", "repair", "setup", "registry", "bisim",
)  # fmt: skip
GROUPS = {
    "every day": ("check", "diff", "witness"),
    "getting started": ("demo", "trust", "doctor", "init"),
    "more evidence": ("reach", "capture", "attach", "verify", "prove", "hash"),
    "finding and mending faults": ("crashes", "suppose", "explain", "repair"),
    "writing code": ("mint", "rewrite", "conform"),
    "in a team": ("install-hook", "merge-check", "lookup", "serve"),
    "for editors and agents": ("lsp", "mcp"),
}


class MainParser(Parser):
    commands: Commands

    def format_help(self) -> str:
        """Lists the commands by group, which argparse cannot do."""
        formatter = help_formatter(self.prog)
        formatter.add_usage("%(prog)s [--version] COMMAND ...", [], [])
        formatter.add_text(self.description)
        for heading, names in GROUPS.items():
            formatter.start_section(heading)
            formatter.add_arguments([argparse.Action([], name, help=self.commands.purposes[name]) for name in names])
            formatter.end_section()
        formatter.add_text(f"`{self.prog} COMMAND --help` gives a command's flags.")
        formatter.add_text(EXIT_CODES)
        return formatter.format_help()


def build_parser(words: list[str]) -> MainParser:
    """Only the commands among the typed `words` get parsers of their own."""
    parser = MainParser(prog="probemark", description="Did that edit change what the code does?")
    parser.add_argument("--version", action="version", version=f"probemark {__version__}")
    parser.commands = Commands(parser, words)
    for feature in FEATURES:
        importlib.import_module(f"probemark.cli.arguments.{feature}").add_commands(parser.commands)
    return parser
