"""`serve`, `lookup`, and the push of `hash`."""

from __future__ import annotations

import contextlib
import json
import os
from argparse import Namespace
from pathlib import Path

from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import say
from probemark.engine.change import Change, Options
from probemark.engine.pair import locate_target
from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.features.mint.placing import with_stub
from probemark.features.mint.stubs import stub_from
from probemark.features.registry.claims import Examiner, entry_for
from probemark.features.registry.client import TOKEN, create_local_store, remote_of
from probemark.features.registry.entry import ADDRESS
from probemark.features.registry.search import Found, Lookup
from probemark.features.registry.store import RegistryStore
from probemark.runtime.pool import Pool
from probemark.source.interpreter import find_interpreter
from probemark.source.layout import project_root
from probemark.source.settings import load_settings


def serve(arguments: Namespace) -> int:
    require_extra("registry", "`probemark serve`")
    from probemark.features.registry import server

    token = os.environ.get(TOKEN)
    with server.listen(arguments.host, arguments.port, token) as listener:
        if arguments.dir:
            store = RegistryStore(Path(arguments.dir)).create()
        else:
            store = create_local_store(project_root(Path.cwd()))
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        line = json.dumps({"url": url}) if arguments.json else f"Serving {store.path} at {url}. Ctrl-C stops it."
        print(line, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve(store, listener, token)
    return 0


def push(arguments: Namespace, pool: Pool, address: str) -> str:
    """Where it went."""
    version, symbol = locate_target(arguments.target)
    remote = remote_of(version.root, Path(version.path_of(symbol.file)).parent, arguments.registry)
    entry = entry_for(Change(version, version, pool, Options(arguments.python)), symbol, address)
    (remote or create_local_store(version.root)).add(entry)
    return remote.url if remote else "this project's own registry"


def lookup(arguments: Namespace) -> int:
    if not arguments.sig and not ADDRESS.fullmatch(arguments.address or ""):
        raise UserError(
            f"{arguments.address!r} is not an address. Give all of one, as `probemark hash` prints it: "
            "pm1: and 64 digits. bisim's addresses are of another kind, so push their code again."
        )
    folder = Path.cwd()
    root = project_root(folder)
    python = find_interpreter(folder, root, load_settings(folder, root), arguments.python).executable
    with Pool() as pool, progress("Confirming"):
        examiner = Examiner(pool, python)
        search = Lookup(root, remote_of(root, folder, arguments.registry), examiner)
        if arguments.sig:
            stub = stub_from(arguments.sig, "Any.")
            found = list(search.confirmed("interface", examiner.interface(with_stub("", stub), stub.name), stub.name))
        else:
            found = list(search.confirmed("address", arguments.address))
    # An empty list is an answer only to a program, and only if the registry gave it.
    if not found and (search.failure or not (arguments.sig and arguments.json)):
        where = search.remote.url if search.remote else "this project's own registry, and no other is set"
        raise UserError(" ".join(search.problems) or f"That is not in {where}. `probemark hash --push` stores code.")
    if arguments.json:
        print_json({"implementations": [item.as_json() for item in found], "problems": search.problems})
    else:
        for item in found:
            _show(item)
        for problem in search.problems:
            say((problem, "magenta"))
    return 0


def _show(found: Found) -> None:
    entry = found.entry
    say((entry.address, "bold"), f"  {entry.target}", (f"  {found.where}, confirmed here", "dim"))
    for name, text in entry.files.items():
        if text:
            say((f"# {name}", "dim"), "\n", text.expandtabs(4))
