"""Writes a policy's function from its rules, with no model."""

from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.mint.placing import placed, with_stub
from probemark.features.mint.stubs import Stub, find_stubs, stub_from
from probemark.features.policy.binding import Binding
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep, sweep
from probemark.features.policy.writing import signature_of, source_of
from probemark.source.layout import project_root
from probemark.source.source_file import SUFFIX, is_source
from probemark.source.text_files import encoded, read_source, write_file
from probemark.source.version import Version


def mint_policy(
    policy: Policy, out: Path, stub: Stub | None, pool: api.Pool, options: api.Options
) -> tuple[Sweep, str | None]:
    """Writes the function of a policy without grave problems, if its sweep is clean. Returns that and its address.

    The signature is that of `stub`, or of a stub in the file, or else follows from the terms.
    """
    if not is_source(out):
        raise UserError(f"{out} is not a Python module. Its name must end in {SUFFIX}.")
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

    def holding(content: str) -> api.Session:
        return api.open_version(Version(root, {symbol.file: encoded(content, out)}), pool, options)

    binding = Binding(policy, api.load_target(holding(with_stub(text, stub)), symbol).signature)
    written = placed(text, stub, source_of(binding, stub.signature))
    session = holding(written)
    found = sweep(session, symbol, policy)
    if not found.is_clean:
        return found, None
    (address,) = api.addresses(api.load_target(session, symbol, is_deep=True))
    if read_source(out) != text:
        raise UserError(f"{out} changed meanwhile, so it is left as it is. Run the command again.")
    write_file(out, encoded(written, out))
    return found, address
