"""Writes a policy's function from its rules, with no model."""

import ast
from dataclasses import dataclass
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.mint.placing import placed, with_stub
from probemark.features.mint.stubs import Stub, find_stubs, header_of, stub_from
from probemark.features.mint.text import Text
from probemark.features.policy.binding import Binding
from probemark.features.policy.marking import marked
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.features.policy.writing import signature_of, source_of
from probemark.source.source_file import SUFFIX, is_source
from probemark.source.text_files import encoded, read_source, write_file


@dataclass(frozen=True)
class PolicyCode:
    """A text for the file of a policy's target, and its sweep. It is not on disk yet."""

    symbol: Symbol
    text: str
    session: api.Session  # One whose file has that text.
    sweep: Sweep

    def address(self) -> str | None:
        return api.addresses(api.load_target(self.session, self.symbol, is_deep=True))[0]


def mint_policy(session: api.Session, policy: Policy, out: Path, stub: Stub | None) -> tuple[Sweep, str | None]:
    """Writes the function of a policy without grave problems, if its sweep is clean. Returns that and its address."""
    text = read_module(out)
    code = drafted(session, policy, out, text, stub)
    if not code.sweep.is_clean:
        return code.sweep, None
    address = code.address()
    require_unchanged(out, text)
    write_file(out, encoded(code.text, out))
    return code.sweep, address


def drafted(session: api.Session, policy: Policy, out: Path, text: str, stub: Stub | None) -> PolicyCode:
    """Puts the function into `text`. Its signature is that of `stub`, or of a stub there, or follows from the terms."""
    stub = stub or next((item for item in find_stubs(text) if item.name == policy.target), None)
    if policy.call or ("." in policy.target and stub is None):
        raise UserError(
            "Only a function whose parameters are the terms can be written. Put a stub there, without `call`."
        )
    node = Text(text).find(policy.target)
    order = [item.arg for item in node.args.args] if isinstance(node, ast.FunctionDef) else []
    signature = signature_of(policy, order)
    stub = stub or stub_from(signature, f"Follows the policy in {policy.path.name}.")
    if stub.name != policy.target:
        raise UserError(f"The signature is of {stub.name}, but the policy's target is {policy.target}. Rename one.")
    binding = _binding(session, policy, out, with_stub(text, stub))
    written = placed(text, stub, source_of(binding, stub.signature))
    is_generated = header_of(Text(written).find(stub.name)) == signature
    return swept(session, policy, out, marked(written, stub.name, is_generated))


def swept(session: api.Session, policy: Policy, out: Path, text: str) -> PolicyCode:
    """Sweeps the function that `text` has."""
    symbol, holding = Symbol(session.new.name_of(out), policy.target), with_texts(session, {out: text})
    return PolicyCode(symbol, text, holding, sweep(holding, symbol, policy))


def read_module(path: Path) -> str:
    if not is_source(path):
        raise UserError(f"{path} is not a Python module. Its name must end in {SUFFIX}.")
    return read_source(path)


def require_unchanged(path: Path, text: str) -> None:
    if read_source(path) != text:
        raise UserError(f"{path} changed meanwhile, so it is left as it is. Run the command again.")


def with_texts(session: api.Session, texts: dict[Path, str]) -> api.Session:
    """A session over the newest version alone, in which these files have these texts."""
    version = session.new.with_files({session.new.name_of(path): encoded(text, path) for path, text in texts.items()})
    return api.open_version(version, session.pool, session.options, session.cancel)


def _binding(session: api.Session, policy: Policy, out: Path, text: str) -> Binding:
    symbol = Symbol(session.new.name_of(out), policy.target)
    return Binding(policy, api.load_target(with_texts(session, {out: text}), symbol).signature)
