"""`init`, `trust` and `install-hook`. They start without the engine."""

from argparse import Namespace
from pathlib import Path

from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.features.gate.hook import install_hook, remove_hook
from probemark.source.layout import folders_up_to, project_root
from probemark.source.settings_template import add_settings, set_registry
from probemark.source.trust import grant_trust, revoke_trust


def init(arguments: Namespace) -> int:
    folder = _folder(arguments.path)
    root = project_root(folder)
    above = folders_up_to(folder, root)
    path = next((place for place in above if (place / "pyproject.toml").exists()), root) / "pyproject.toml"
    if arguments.registry is not None:
        from probemark.features.registry.client import require_url

        require_url(arguments.registry)
    added = add_settings(path)
    if arguments.registry:
        set_registry(path, arguments.registry)
    if arguments.json:
        print_json({"file": str(path), "added": added})
        return 0
    if added:
        say(f"Added [tool.probemark] to {path}.")
    elif arguments.registry:
        say(f"Set the registry in {path}.")
    else:
        say(f"{path} already has [tool.probemark]; nothing was changed.")
    say("Next: `probemark trust` lets your editor run this project, and `probemark doctor` checks the set-up.")
    return 0


def trust(arguments: Namespace) -> int:
    root = project_root(_folder(arguments.path))
    (revoke_trust if arguments.revoke else grant_trust)(root)
    if arguments.json:
        print_json({"root": str(root), "trusted": not arguments.revoke})
    else:
        say(f"The language server {'will no longer' if arguments.revoke else 'may now'} run the code in {root}.")
    return 0


def install(arguments: Namespace) -> int:
    root = project_root(Path.cwd())
    hook = remove_hook(root) if arguments.remove else install_hook(root, arguments.fail_on)
    if arguments.json:
        print_json({"hook": str(hook.path), "installed": not arguments.remove, "kept": hook.kept and str(hook.kept)})
    elif arguments.remove:
        say(f"Took probemark out of {hook.path}.", " The earlier hook is back in its place." if hook.kept else "")
    else:
        say(
            f"{hook.path} now judges what is staged.",
            f" It first runs your own hook, {hook.kept}." if hook.kept else "",
        )
    return 0


def _folder(name: str) -> Path:
    folder = Path(name).resolve()
    if not folder.is_dir():
        raise UserError(f"There is no folder {name}. Give the project's folder, or run this inside it.")
    return folder
