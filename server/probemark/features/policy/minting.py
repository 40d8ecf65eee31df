"""Writes a policy's function from its rules, with no model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from probemark.analysis.graph import Symbol
from probemark.engine.address import addresses
from probemark.engine.bench import open_lab
from probemark.engine.change import Change, Options
from probemark.errors import UserError
from probemark.features.mint.placing import placed, with_stub
from probemark.features.mint.stubs import Stub, find_stubs, stub_from
from probemark.features.policy.binding import Binding
from probemark.features.policy.lint import lint
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.features.policy.writing import signature_of, source_of
from probemark.runtime.pool import Pool
from probemark.source.layout import project_root
from probemark.source.text_files import encoded, read_source, write_file
from probemark.source.version import Version


@dataclass(frozen=True)
class Minted:
    sweep: Sweep  # The code is written only if it is clean.
    address: str | None


def mint_policy(policy: Policy, out: Path, stub: Stub | None, pool: Pool, options: Options) -> Minted:
    """The signature is that of `stub`, or of a stub in the file, or else follows from the terms."""
    if problem := next((problem for problem in lint(policy) if problem.is_grave), None):
        raise UserError(f"{policy.path}:{problem.line}: {problem.message} No code was written.")
    if out.suffix != ".py":
        raise UserError(f"{out} is not a Python module. Its name must end in .py.")
    text, root = read_source(out), project_root(out)
    stub = stub or next((item for item in find_stubs(text) if item.name == policy.target), None)
    if policy.call or ("." in policy.target and stub is None):
        raise UserError(
            "Only a function whose parameters are the terms can be written. Put a stub there, without `call`."
        )
    stub = stub or stub_from(signature_of(policy), f"Follows the policy in {policy.path.name}.")
    if stub.name != policy.target:
        raise UserError(f"The signature is of {stub.name}, but the policy's target is {policy.target}. Rename one.")
    symbol = Symbol(out.relative_to(root).as_posix(), stub.name)

    def holding(content: str) -> Change:
        version = Version(root, {symbol.file: encoded(content, out)})
        return Change(version, version, pool, options)

    binding = Binding(policy, open_lab(holding(with_stub(text, stub)), symbol).target())
    written = placed(text, stub, source_of(binding, stub.signature))
    change = holding(written)
    found = sweep(change, symbol, policy)
    if not found.is_clean:
        return Minted(found, None)
    lab = open_lab(change, symbol, deep=True)
    target = lab.target()
    (address,) = addresses(lab, target) if target else [None]
    if read_source(out) != text:
        raise UserError(f"{out} changed meanwhile, so it is left as it is. Run the command again.")
    write_file(out, encoded(written, out))
    return Minted(found, address)
