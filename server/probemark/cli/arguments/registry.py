"""The arguments of `serve` and `lookup`, and the flags by which other commands use a registry."""

from probemark.cli.arguments.commands import Commands


def add_commands(commands: Commands) -> None:
    lookup = commands.add("lookup", "judging.registry:lookup", "find implementations in the registry, and confirm them")
    wanted = lookup.add_mutually_exclusive_group(required=True)
    wanted.add_argument("address", nargs="?", metavar="ADDRESS")
    wanted.add_argument("--sig", metavar="SIG", help="such as 'def f(x: int) -> int', or a class's stub")
    serve = commands.add("serve", "judging.registry:serve", "run a registry for a team", runs_code=False)
    serve.add_argument("--dir", metavar="FOLDER", help="where it keeps its database (default: this project's own)")
    serve.add_argument("--host", default="127.0.0.1", help="any but a loopback address needs PROBEMARK_REGISTRY_TOKEN")
    serve.add_argument("--port", type=int, default=8765, help="default: 8765; 0 takes a free one")
    commands["hash"].add_argument(
        "--push", action="store_true", help="store it, and the code that it needs, in the registry"
    )
    commands["init"].add_argument("--registry", metavar="URL", help="the team's registry")
    for name in ("hash", "lookup", "mint"):
        commands[name].add_argument("--registry", metavar="URL", help="in place of the project's")
