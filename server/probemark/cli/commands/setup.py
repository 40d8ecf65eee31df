"""`init` and `trust`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.source.layout import project_root
from probemark.source.settings_template import add_settings, set_registry
from probemark.source.trust import grant_trust, revoke_trust


def init(arguments: Namespace) -> int:
    folder = _folder(arguments.path)
    root = project_root(folder)
    above = (place for place in (folder, *folder.parents) if place.is_relative_to(root))
    path = next((place for place in above if (place / "pyproject.toml").exists()), root) / "pyproject.toml"
    if arguments.registry is not None:
        from probemark.features.registry.client import require_url

        require_url(arguments.registry)
    added = add_settings(path)
    if arguments.registry:
        set_registry(path, arguments.registry)
    if arguments.json:
        print_json({"file": str(path), "added": added})
    else:
        say(
            f"Added [tool.probemark] to {path}."
            if added
            else f"Set the registry in {path}."
            if arguments.registry
            else f"{path} already has [tool.probemark]; nothing was changed."
        )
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


def _folder(name: str) -> Path:
    folder = Path(name).resolve()
    if not folder.is_dir():
        raise UserError(f"There is no folder {name}. Give the project's folder, or run this inside it.")
    return folder
