"""The arguments of `doctor`, `demo`, `init`, `trust` and `lsp`."""

from probemark.cli.arguments.commands import Commands


def add_commands(commands: Commands) -> None:
    purpose = "show the interpreter, the sandbox, and why a module does not import"
    doctor = commands.add("doctor", "doctor:doctor", purpose)
    doctor.epilog = "exit codes: 0 all modules import, 3 one does not, 4 usage error or failure"
    doctor.add_argument("files", nargs="*", metavar="FILE", help="modules to import (default: the edited ones)")
    demo = commands.add("demo", "demo:demo", "edit a scratch copy of the example project, and show the verdicts")
    demo.add_argument("--web", action="store_true", help="use a Flask application with a database")
    init = commands.add("init", "setup:init", "add [tool.probemark] to pyproject.toml", runs_code=False)
    init.add_argument("path", nargs="?", default=".", metavar="FOLDER")
    trust = commands.add("trust", "setup:trust", "let the language server run this project's code", runs_code=False)
    trust.add_argument("path", nargs="?", default=".", metavar="FOLDER")
    trust.add_argument("--revoke", action="store_true", help="take that back")
    purpose = "start the language server on standard input and output"
    lsp = commands.add("lsp", "lsp:serve", purpose, runs_code=False, has_json=False)
    lsp.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
