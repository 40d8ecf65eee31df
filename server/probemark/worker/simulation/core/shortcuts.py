"""Takes out of libraries what is slow on purpose, or needs a thread. A check makes hundreds of calls, in forks."""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import Any

from ....protocol.usual_values import HASH_PREFIX
from .patching import when_imported
from .state import while_on


def install() -> None:
    when_imported("ssl", _skip_certificates)
    when_imported("werkzeug.security", _patch_werkzeug)
    when_imported("bcrypt", _patch_bcrypt)
    when_imported("argon2", _patch_argon2)
    when_imported("passlib.context", lambda module: _patch_hasher(module.CryptContext))
    when_imported("pwdlib", lambda module: _patch_hasher(module.PasswordHash))
    when_imported("anyio.to_thread", lambda module: while_on(module, "run_sync", _run_without_thread))
    when_imported("asyncio.base_events", lambda module: while_on(module.BaseEventLoop, "run_in_executor", _run_at_once))


def _hashed(password: Any) -> str:
    return HASH_PREFIX + (password.decode() if isinstance(password, bytes) else password)


def _matches(password: Any, hashed: Any) -> bool:
    return bool(_hashed(password) == (hashed.decode() if isinstance(hashed, bytes) else hashed))


def _skip_certificates(ssl: Any) -> None:
    for name in ("load_verify_locations", "load_default_certs", "set_default_verify_paths"):
        while_on(ssl.SSLContext, name, lambda *_, **__: None)


def _patch_werkzeug(module: Any) -> None:
    while_on(module, "generate_password_hash", lambda password, *_, **__: _hashed(password))
    while_on(module, "check_password_hash", lambda pwhash, password: _matches(password, pwhash))


def _patch_bcrypt(module: Any) -> None:
    while_on(module, "gensalt", lambda *_, **__: b"salt")
    while_on(module, "hashpw", lambda password, salt: _hashed(password).encode())
    while_on(module, "checkpw", lambda password, hashed_password: _matches(password, hashed_password))


def _patch_argon2(module: Any) -> None:
    def verify(_hasher: Any, hashed: Any, password: Any) -> bool:
        if not _matches(password, hashed):
            raise module.exceptions.VerifyMismatchError
        return True

    while_on(module.PasswordHasher, "hash", lambda _, password, **__: _hashed(password))
    while_on(module.PasswordHasher, "verify", verify)
    while_on(module.PasswordHasher, "check_needs_rehash", lambda *_: False)


def _patch_hasher(cls: Any) -> None:
    while_on(cls, "hash", lambda _, password, **__: _hashed(password))
    while_on(cls, "verify", lambda _, password, hashed, **__: _matches(password, hashed))
    while_on(cls, "verify_and_update", lambda _, password, hashed, **__: (_matches(password, hashed), None))


def _outside_the_loop(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function as a thread would: with a copy of the context, and free to start an event loop of its own."""
    import asyncio

    loop = asyncio.get_running_loop()
    asyncio.events._set_running_loop(None)
    try:
        return contextvars.copy_context().run(function, *arguments)
    finally:
        asyncio.events._set_running_loop(loop)


async def _run_without_thread(function: Callable[..., Any], *arguments: Any, **_options: Any) -> Any:
    return _outside_the_loop(function, *arguments)


def _run_at_once(loop: Any, _executor: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    future = loop.create_future()
    try:
        future.set_result(_outside_the_loop(function, *arguments))
    except Exception as error:
        future.set_exception(error)
    return future
