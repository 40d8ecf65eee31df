"""`serve`, `lookup`, and the push of `hash`."""

import contextlib
import json
import os
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.features.mint.placing import with_stub
from probemark.features.mint.stubs import stub_from
from probemark.features.registry.claims import entry_for, interface_hash, loaded_apart, refute
from probemark.features.registry.client import TOKEN, create_local_store, remote_of
from probemark.features.registry.entry import ADDRESS
from probemark.features.registry.search import Lookup
from probemark.features.registry.store import RegistryStore
from probemark.report.registry import false_claim_text, found_json, lookup_problem_text
from probemark.source.interpreter import find_interpreter
from probemark.source.layout import project_root
from probemark.source.settings import load_settings
from probemark.source.source_file import SUFFIX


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


def push(arguments: Namespace, pool: api.Pool, address: str) -> str:
    """Stores the target in the shared registry, or else in the project's own, and says where it went."""
    session, symbol = api.open_target(arguments.target, pool, api.Options(arguments.python))
    remote = remote_of(session.new.root, Path(session.new.path_of(symbol.file)).parent, arguments.registry)
    entry = entry_for(session, symbol, address)
    if cause := refute(entry, pool, session.interpreter(symbol.file).executable):
        raise UserError(
            f"{symbol.name} was not pushed, since nobody else could confirm its address: apart from the project, "
            f"{false_claim_text(cause)} It may need a data file, a setting, or code that runs on import."
        )
    (remote or create_local_store(session.new.root)).add(entry)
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
    with api.Pool() as pool, ProgressBar("Confirming"):
        search = Lookup(root, remote_of(root, folder, arguments.registry), pool, python)
        if arguments.sig:
            stub, file = stub_from(arguments.sig, "Any."), f"signature{SUFFIX}"
            with loaded_apart({file: with_stub("", stub)}, Symbol(file, stub.name), pool, python) as target:
                found = list(search.confirmed("interface", interface_hash(target), stub.name))
        else:
            found = list(search.confirmed("address", arguments.address))
    problems = list(map(lookup_problem_text, search.problems))
    # An empty list is an answer only to a program, and only if the registry gave it.
    if not found and (search.failure or not (arguments.sig and arguments.json)):
        where = search.remote.url if search.remote else "this project's own registry, and no other is set"
        raise UserError(" ".join(problems) or f"That is not in {where}. `probemark hash --push` stores code.")
    if arguments.json:
        print_json({"implementations": list(map(found_json, found)), "problems": problems})
        return 0
    for entry, where in found:
        say((entry.address, "bold"), f"  {entry.target}", (f"  {where}, confirmed here", "dim"))
        for name, text in entry.files.items():
            if text:
                say((f"# {name}", "dim"), "\n", text.expandtabs(4))
    for problem in problems:
        say((problem, "magenta"))
    return 0
