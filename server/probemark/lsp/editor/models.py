"""The model that the server's features use: the user's choice, else the editor's own."""

import asyncio
import json
import uuid
from collections.abc import Coroutine
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.errors import NoModel, UserError
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.options import is_switched_on
from probemark.models.backends import OFFER, backend_for, claude_hint, config_to_offer, is_unconfigured, setup_message
from probemark.models.config import ModelConfig, load_model_config
from probemark.models.model import Backend, Model, excerpt

REQUEST = "probemark/languageModel"
SETTINGS = {"backend": "backend", "name": "name", "baseUrl": "base-url", "command": "command"}
FIELDS = ("text", "error")
LONGEST_ERROR = 600
YES = "Use claude -p"

T = TypeVar("T")


def model_for(client: Client) -> Model:
    """The model to use, which must be asked off the event loop. A workspace's configuration has no say in it."""
    given = client.startup.get("model") if isinstance(client.startup, dict) else None
    if not isinstance(given, dict | None):
        raise UserError('The editor\'s option model must be a table, such as {backend = "claude"}.')
    settings = {key: (given or {}).get(name) for name, key in SETTINGS.items()}
    config = load_model_config(settings, "The editor's option model")
    return Model(_backend(client, config), config.timeout)


def _backend(client: Client, config: ModelConfig) -> Backend:
    if is_switched_on(client.startup, "languageModel") and (config.backend == "editor" or is_unconfigured(config)):
        return _EditorModel(client, config)
    offer = config_to_offer(config)
    return _Offered(client, backend_for(offer)) if offer else backend_for(config)


class _EditorModel:
    def __init__(self, client: Client, config: ModelConfig) -> None:
        self._client, self._config = client, config
        self.label, self.identity = "the editor's language model", json.dumps(["editor", config.name])

    async def reply(self, prompt: str) -> str:
        answer = await _on_loop(self._client, self._request(prompt))
        text, error = (answer.get(key) if isinstance(answer, dict) else getattr(answer, key, None) for key in FIELDS)
        if isinstance(text, str) and not error:
            return text
        cause = excerpt(str(error or "It sent no text. Try again."), LONGEST_ERROR)
        if is_unconfigured(self._config):
            raise NoModel(f"This needs a language model. {cause[1:-1]}{claude_hint()}")
        raise UserError(f"The editor's language model gave no reply: {cause}")

    async def _request(self, prompt: str) -> Any:
        protocol, number = self._client.server.protocol, str(uuid.uuid4())
        try:
            return await protocol.send_request_async(REQUEST, {"prompt": prompt}, number)
        except JsonRpcException as error:
            return {"error": error.message}
        except asyncio.CancelledError:
            protocol.notify(types.CANCEL_REQUEST, types.CancelParams(number))
            raise


class _Offered:
    """A back end that the user has yet to agree to. The yes lasts for one command."""

    def __init__(self, client: Client, backend: Backend) -> None:
        self._client, self._backend, self._is_agreed = client, backend, False
        self.label, self.identity = backend.label, backend.identity

    async def reply(self, prompt: str) -> str:
        if not self._is_agreed and await _on_loop(self._client, self._client.ask(OFFER, [YES, "No"])) != YES:
            raise NoModel(setup_message())
        self._is_agreed = True
        return await self._backend.reply(prompt)


async def _on_loop(client: Client, work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, client.loop))
