"""`install-hook`."""

from argparse import Namespace
from pathlib import Path

from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.show import say
from probemark.features.gate.hook import install_hook, remove_hook
from probemark.source.layout import project_root


def install(arguments: Namespace) -> int:
    root = project_root(Path.cwd())
    hook = remove_hook(root) if arguments.remove else install_hook(root, arguments.fail_on)
    if arguments.json:
        print_json({"hook": str(hook.path), "installed": not arguments.remove, "kept": hook.kept and str(hook.kept)})
    elif arguments.remove:
        say(f"Took probemark out of {hook.path}." + " The earlier hook is back in its place." * bool(hook.kept))
    else:
        say(f"{hook.path} now judges what is staged." + f" It first runs your own hook, {hook.kept}." * bool(hook.kept))
    return 0
