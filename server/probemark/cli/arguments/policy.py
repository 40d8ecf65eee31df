"""The arguments of `conform`."""

from probemark.cli.arguments.commands import Commands


def add_commands(commands: Commands) -> None:
    conform = commands.add("conform", "writing.policy:conform", "hold a function to rules that are in business words")
    conform.epilog = "exit codes: 0 no divergence, 1 a divergence or a faulty policy, 3 not all cases ran, 4 failure"
    conform.add_argument("policy", metavar="POLICY.toml")
    way = conform.add_mutually_exclusive_group()
    way.add_argument("--write", action="store_true", help="make the smallest edit after which the code conforms")
    way.add_argument("--lint", action="store_true", help="check the policy itself, and run no code")
