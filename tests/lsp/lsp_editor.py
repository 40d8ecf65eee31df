"""An editor for tests: pytest-lsp's client, with the gestures of a user."""

import asyncio
import subprocess

import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pygls.protocol import default_converter
from pygls.uris import from_fs_path
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

PATIENCE = 45
SEARCH_CALLS = 600  # In place of seconds, so that a busy machine cannot change a verdict.

FEES = """\
RATE = 3


def fee(amount: int) -> int:
    if amount > 100:
        return amount * RATE
    return 0


def total(amount: int) -> int:
    return amount + fee(amount)


def double(number: int) -> int:
    return number * 2
"""
TRIPLED = FEES.replace("number * 2", "number * 3")

BARE = {"textDocument": {"synchronization": {"didSave": True}}}
RICH = {
    "window": {"workDoneProgress": True, "showMessage": {}},
    "workspace": {"configuration": True, "codeLens": {"refreshSupport": True}},
    "textDocument": {
        "synchronization": {"didSave": True},
        "codeLens": {},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
}


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def commit(folder, files=None):
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change something")


async def until(condition):
    """The first true value of `condition`, which may be a coroutine function."""
    async with asyncio.timeout(PATIENCE):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.02)


class Editor:
    def __init__(self, root, answer=None, refuses_requests=False):
        self.root = root
        self.questions, self.notices, self.published, self.statuses = [], [], [], []
        self.lens_refreshes = 0
        self._version = 0
        self._answer = answer
        self.client = pytest_lsp.LanguageClient(converter_factory=_converter)
        requests = {
            types.WINDOW_SHOW_MESSAGE_REQUEST: lambda params: self._on_question(params),
            types.WORKSPACE_CODE_LENS_REFRESH: lambda params: self._on_lens_refresh(),
        }
        if refuses_requests:
            methods = [*requests, types.WORKSPACE_CONFIGURATION, types.WINDOW_WORK_DONE_PROGRESS_CREATE]
            requests = {method: lambda params: _refuse() for method in methods}
        notifications = {
            "probemark/results": lambda params: self.notices.append(params),
            "probemark/status": lambda params: self.statuses.append(params),
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self._on_diagnostics(params),
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | requests | notifications)

    @property
    def messages(self):
        return [item.message for item in self.client.messages]

    def uri(self, name):
        return from_fs_path(str(self.root / name))

    def open(self, name):
        self._version += 1
        text = (self.root / name).read_bytes().decode()
        item = types.TextDocumentItem(self.uri(name), "python", self._version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return self._version

    def type(self, name, text):
        self._version += 1
        document = types.VersionedTextDocumentIdentifier(version=self._version, uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return self._version

    def write(self, name, text):
        version = self.type(name, text)
        (self.root / name).write_bytes(text.encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self._identifier(name)))
        return version

    async def save(self, name, text):
        """The verdicts by target, once the save has settled."""
        return await self.settled(name, self.write(name, text))

    async def settled(self, name, version):
        wanted = (self.uri(name), version, True)
        notices = await until(
            lambda: [item for item in self.notices if (item.uri, item.version, item.settled) == wanted]
        )
        return {result.target: result.verdict for result in notices[0].results}

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(self.uri(name), ()))

    def marks(self, name):
        """The code and the line, counted from 1, of each diagnostic."""
        return sorted((item.code, item.range.start.line + 1) for item in self.diagnostics(name))

    async def lenses(self, name):
        lenses = await self.client.text_document_code_lens_async(types.CodeLensParams(self._identifier(name)))
        verdicts = (lens for lens in lenses if lens.command.command != "probemark.prove")
        return {lens.range.start.line + 1: lens.command.title for lens in verdicts}

    async def lens_with(self, name, line, text):
        async def found():
            title = (await self.lenses(name)).get(line, "")
            return text in title and title

        return await until(found)

    async def hover(self, name, line, column):
        params = types.HoverParams(self._identifier(name), types.Position(line - 1, column))
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents

    async def actions(self, name, line=1):
        cursor = types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0))
        params = types.CodeActionParams(self._identifier(name), cursor, types.CodeActionContext([]))
        return list(await self.client.text_document_code_action_async(params))

    async def choose(self, name, line, title):
        """Runs the first code action whose title starts so, and gives its answer."""
        actions = await self.actions(name, line)
        chosen = [action for action in actions if action.title.startswith(title)]
        assert chosen, [action.title for action in actions]
        command = chosen[0].command if isinstance(chosen[0], types.CodeAction) else chosen[0]
        return await self.command(command.command, *command.arguments)

    async def command(self, name, *arguments):
        request = self.client.workspace_execute_command_async(types.ExecuteCommandParams(name, list(arguments)))
        return await asyncio.wait_for(request, PATIENCE)

    async def shows(self, name, *marks):
        await until(lambda: self.marks(name) == list(marks))
        return self.diagnostics(name)

    async def hints(self, name):
        whole = types.Range(types.Position(0, 0), types.Position(999, 0))
        hints = await self.client.text_document_inlay_hint_async(types.InlayHintParams(self._identifier(name), whole))
        return {hint.position.line + 1: hint.label for hint in hints}

    def _identifier(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def _on_diagnostics(self, params):
        self.client.diagnostics[params.uri] = params.diagnostics
        self.published.append([item.code for item in params.diagnostics])

    def _on_question(self, params):
        self.questions.append(params.message)
        return next((action for action in params.actions if action.title == self._answer), None)

    def _on_lens_refresh(self):
        self.lens_refreshes += 1


def _converter():
    """lsprotocol takes a code action that has a command for a bare command."""
    converter = default_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda item, _: converter.structure(item, types.CodeAction if "kind" in item else types.Command),
    )
    return converter


def _refuse():
    raise JsonRpcMethodNotFound
