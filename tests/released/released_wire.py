"""A JSON-RPC client without a protocol library, so that the tests see the very fields that are sent."""

import json
import queue
import subprocess
import sys
import threading

PATIENCE = 90
CAPABILITIES = {
    "window": {"showMessage": {}},
    "workspace": {"applyEdit": True, "configuration": True, "workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "synchronization": {"didSave": True},
        "codeLens": {},
        "inlayHint": {},
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
}


class Peer:
    """Messages are lines, as MCP has them. `replies` gives the result for each method that the server may request."""

    def __init__(self, *words):
        command = [sys.executable, "-m", "probemark", *words]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.heard, self.replies = [], {}
        self._inbox, self._count = queue.Queue(), 0
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def notify(self, method, params):
        self._send({"method": method, "params": params})

    def request(self, method, params):
        self._count += 1
        self._send({"id": self._count, "method": method, "params": params})
        reply = self._until(lambda message: "method" not in message and message["id"] == self._count)
        assert "error" not in reply, reply
        return reply.get("result")

    def told(self, method, condition=lambda params: True):
        """The parameters of the server's first such message."""
        return self._until(lambda message: message.get("method") == method and condition(message["params"]))["params"]

    def _until(self, condition):
        found = next(filter(condition, self.heard), None)
        while found is None:
            message = self._inbox.get(timeout=PATIENCE)
            assert message, "the server has ended"
            self.heard.append(message)
            if "method" in message and "id" in message:
                self._answer(message)
            found = message if condition(message) else None
        return found

    def _answer(self, request):
        self._send({"id": request["id"], "result": self.replies.get(request["method"])})

    def _send(self, message):
        self.process.stdin.write(self._frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        self.process.stdin.flush()

    def _listen(self):
        with self.process.stdout as stream:
            while body := self._read(stream):
                self._inbox.put(json.loads(body))
        self._inbox.put(None)

    def _frame(self, body):
        return body + b"\n"

    def _read(self, stream):
        return stream.readline()


class Wire(Peer):
    """An editor that has one file open."""

    def __init__(self, path, configuration=None, has_lenses=True, uri=None, **options):
        super().__init__("lsp", "--stdio")
        self.path, self.uri, self.version = path, uri or path.as_uri(), 1
        self.text = path.read_text(encoding="utf-8")
        self.replies = {"workspace/applyEdit": {"applied": True}, "workspace/configuration": [configuration or {}]}
        options = {"trusted": True, "results": True, "python": sys.executable, "budget": 1} | options
        able = {key: part for key, part in CAPABILITIES["textDocument"].items() if has_lenses or key != "codeLens"}
        capabilities = CAPABILITIES | {"textDocument": able}
        start = {"processId": None, "rootUri": path.parent.as_uri(), "capabilities": capabilities}
        self.started = self.request("initialize", start | {"initializationOptions": options})
        self.notify("initialized", {})
        document = {"uri": self.uri, "languageId": "python", "version": 1, "text": self.text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def __exit__(self, *error):
        try:
            if not any(error):
                self.request("shutdown", None)
                self.notify("exit", None)
        finally:
            super().__exit__(*error)

    def type(self, text):
        self.text, self.version = text, self.version + 1
        document = {"uri": self.uri, "version": self.version}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def save(self, text):
        """The notification with which the save settles."""
        self.type(text)
        self.path.write_text(text, encoding="utf-8")
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri}})
        wanted = (self.uri, self.version, True)
        return self.told("probemark/results", lambda told: (told["uri"], told["version"], told["settled"]) == wanted)

    def marked(self, source, code):
        """The first diagnostic of this kind that was published for the file."""

        def matching(told):
            marks = told["diagnostics"] if told["uri"] == self.uri else []
            return [mark for mark in marks if mark["source"] == source and code in (None, mark.get("code"))]

        return matching(self.told("textDocument/publishDiagnostics", matching))[0]

    def ask(self, method, **params):
        return self.request(f"textDocument/{method}", {"textDocument": {"uri": self.uri}, **params})

    def command(self, name, **argument):
        params = {"command": f"probemark.{name}", "arguments": [{"uri": self.uri, **argument}]}
        return self.request("workspace/executeCommand", params)

    def _answer(self, request):
        if request["method"] == "workspace/applyEdit":
            (change,) = request["params"]["edit"]["documentChanges"]
            text = self.text
            for edit in reversed(change["edits"]):
                start, end = (self._offset(**edit["range"][side]) for side in ("start", "end"))
                text = text[:start] + edit["newText"] + text[end:]
            self.type(text)
        super()._answer(request)

    def _offset(self, line, character):
        """The edited files are ASCII."""
        return sum(map(len, self.text.splitlines(keepends=True)[:line])) + character

    def _frame(self, body):
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def _read(self, stream):
        length = 0
        while header := stream.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        return stream.read(length)
