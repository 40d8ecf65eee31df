"""A loopback stand-in of the Messages API, with scripted replies.

In a test: `with ModelServer([fenced(code), failure(429)]) as server`, then `server.url` and `server.prompts`.
As a script: `model_server.py REPLIES.json [--log FILE]` prints its URL and serves until it is ended.

A reply is the model's text, or a dict of `text`, `stop_reason`, `status`, `headers`, `body` (sent as it is),
`streams`, `breaks` (`at once`, `midway` or `overloaded`) and `hold` (wait for `release`, or for the client to hang up).
The last reply is repeated.
"""

import argparse
import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def fenced(*sources):
    return "Here you are.\n\n" + "\n\n".join(f"```python\n{source.strip()}\n```" for source in sources)


def failure(status, message="scripted", retry_after=0):
    body = {"type": "error", "error": {"type": "api_error", "message": message}}
    return {"status": status, "body": json.dumps(body), "headers": {"Retry-After": str(retry_after)}}


class ModelServer(ThreadingHTTPServer):
    def __init__(self, replies=(), log=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.log = list(replies), [], log
        self.release, self.hung_up = threading.Event(), threading.Event()

    @property
    def prompts(self):
        return [request["body"]["messages"][-1]["content"] for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply if isinstance(reply, dict) else {"text": reply}
        server.requests.append({"headers": {key.lower(): value for key, value in self.headers.items()}, "body": body})
        if server.log:
            with server.log.open("a", encoding="utf-8") as stream:
                print(json.dumps(server.requests[-1]), file=stream)
        while reply.get("hold") and not server.release.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                server.hung_up.set()
                return
        if reply.get("breaks") == "at once":
            return
        self._send(
            reply if self.path == "/v1/messages" else failure(404, "no such path"), body["model"], body.get("stream")
        )

    def _send(self, reply, model, wants_stream):
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [
                {"type": "thinking", "thinking": "```python\nnot the answer\n```", "signature": ""},
                {"type": "text", "text": reply.get("text", "")},
            ],
            "stop_reason": reply.get("stop_reason", "end_turn"),
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        is_stream = wants_stream and "body" not in reply and reply.get("streams", True)
        content = (_as_events(message, reply) if is_stream else reply.get("body", json.dumps(message))).encode()
        kind = "text/event-stream" if is_stream else "application/json"
        self.send_response(reply.get("status", 200))
        headers = {"Content-Type": kind, "Content-Length": len(content), **reply.get("headers", {})}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if reply.get("breaks") == "midway" else content)

    def log_message(self, *_words):
        pass


def _as_events(message, reply):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}, {"type": "ping"}]
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        events.append({"type": "content_block_start", "index": index, "content_block": block | {kind: ""}})
        for piece in block[kind].splitlines(keepends=True):
            delta = {"type": f"{kind}_delta", kind: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    if reply.get("breaks") == "overloaded":
        events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    ending = {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events += [ending, {"type": "message_stop"}]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replies", type=Path, help="a JSON list of replies")
    parser.add_argument("--log", type=Path, help="gets the headers and body of each request as a line")
    arguments = parser.parse_args()
    stand_in = ModelServer(json.loads(arguments.replies.read_bytes()), arguments.log)
    print(stand_in.url, flush=True)
    stand_in.serve_forever()
