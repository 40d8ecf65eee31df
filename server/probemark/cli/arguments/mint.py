"""The arguments of `mint`."""

from probemark.cli.arguments.commands import Commands
from probemark.cli.arguments.models import add_model_flags


def add_commands(commands: Commands) -> None:
    purpose = "write a function or a class by answering only where candidate implementations disagree"
    mint = commands.add("mint", "writing.mint:mint", purpose)
    mint.epilog = "exit codes: 0 written, 3 no code was written, 4 usage error or failure"
    mint.add_argument("--intent", metavar="TEXT", default="", help="what it should do (default: the stub's docstring)")
    stub = mint.add_mutually_exclusive_group()
    stub.add_argument("--sig", metavar="SIG", help="such as 'def median(xs: list[float]) -> float'")
    stub.add_argument("--sig-file", metavar="FILE", help="a file that holds one function stub or class stub")
    stub.add_argument("--stub", metavar="TARGET", help="a stub with a docstring that is in --out, such as Cart.total")
    mint.add_argument("--policy", metavar="POLICY.toml", help="write it from these rules, with no model or question")
    mint.add_argument("--app", metavar="FILE", help="with --policy: write a Textual form over the function too")
    mint.add_argument("--out", metavar="FILE", help="the module that gets the code; it need not exist")
    candidates = "its *.py files in place of a model; repeat for each round"
    mint.add_argument("--candidates", metavar="DIR", action="append", help=candidates)
    mint.add_count("--k", "candidates in a round (default: 6)", least=2, most=16, default=6)
    mint.add_count("--confirm", "confirmations at the end (default: while they ask something new)", least=0, most=20)
    mint.add_count("--max-questions", "default: 12", most=100, default=12)
    mint.add_argument("--tests-dir", metavar="DIR", help="for the pytest file (default: tests/, or beside --out)")
    add_model_flags(mint)
