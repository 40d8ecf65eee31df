"""The flags that choose a language model."""

from argparse import ArgumentParser

from probemark.cli.arguments.commands import Parser

# The back end of each `--client`. `sdk` and `claude-code` are bisim's names.
CLIENTS = {"auto": "auto", "sdk": "anthropic", "claude-code": "claude", "command": "command"}


def add_model_flags(parser: ArgumentParser) -> None:
    flags = parser.add_argument_group("model")
    flags.add_argument("--client", choices=CLIENTS, help="the Messages API, `claude -p`, or --model-command")
    flags.add_argument("--model", metavar="NAME", help="the model's name")
    flags.add_argument("--base-url", metavar="URL", help="a server that speaks the Messages API, such as llama.cpp")
    flags.add_argument("--model-command", metavar="COMMAND", help="a program that reads a prompt and prints a reply")
    flags.add_argument("--fresh", action="store_true", help="ask again, even if a reply is cached")


def add_proposal_flags(parser: Parser) -> None:
    purpose = "send the target to a model, for inputs; naming a model implies it"
    parser.add_argument("--ask-model", action="store_true", help=purpose)
    parser.add_count("--rounds", "requests at most (default: 2)", most=50, default=2)
    parser.add_count("--max-inputs", "inputs from each reply (default: 6)", most=50, default=6)
    add_model_flags(parser)
