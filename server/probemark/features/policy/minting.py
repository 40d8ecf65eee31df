"""Writes a policy's function from its rules, with no model."""

import ast
from dataclasses import dataclass
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.mint.placing import placed, with_stub
from probemark.features.mint.stubs import Stub, find_stubs, header_of, stub_from
from probemark.features.mint.text import Text, apply_edits, edits_between
from probemark.features.policy.binding import Binding
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.features.policy.writing import body_of, signature_of, source_of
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
    stub = stub or stub_from(signature_of(policy), f"Follows the policy in {policy.path.name}.")
    if stub.name != policy.target:
        raise UserError(f"The signature is of {stub.name}, but the policy's target is {policy.target}. Rename one.")
    binding = _binding(session, policy, out, with_stub(text, stub))
    return swept(session, policy, out, placed(text, stub, source_of(binding, stub.signature)))


def swept(session: api.Session, policy: Policy, out: Path, text: str) -> PolicyCode:
    """Sweeps the function that `text` has."""
    symbol, holding = Symbol(session.new.name_of(out), policy.target), with_texts(session, {out: text})
    return PolicyCode(symbol, text, holding, sweep(holding, symbol, policy))


def without_generated_code(session: api.Session, earlier: Policy, policy: Policy, out: Path, text: str) -> str:
    """`text`, with a stub in place of the function, if its body is still the one that `earlier` gave it."""
    parsed = Text(text)
    node = parsed.find(policy.target)
    if earlier.target != policy.target or earlier.call or policy.call or not isinstance(node, ast.FunctionDef):
        return text
    if ast.get_docstring(node) is None:
        return text
    first, indent = node.body[0].end_lineno, parsed.indent_of(node.body[0])
    try:
        generated = body_of(_binding(session, earlier, out, text), parsed.step)
    except UserError:  # Its parameters are no longer those of that policy.
        return text
    if [line.removeprefix(indent) for line in parsed.lines[first : node.end_lineno]] != generated:
        return text
    lines = list(parsed.lines)
    lines[first : node.end_lineno] = [f"{indent}..."]
    has_own_signature = header_of(node) != signature_of(earlier) or not lines[node.lineno - 1].endswith(":")
    if not has_own_signature:
        lines[node.lineno - 1] = f"{signature_of(policy)}:"
    return apply_edits(text, edits_between(text, lines))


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
