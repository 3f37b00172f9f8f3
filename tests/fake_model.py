"""A model on loopback that records its requests, in the OpenAI and the Anthropic shape."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMPLETE = "Done.\n\n```complete\n```"
NO_TITLE = "NO_NAME"

_numbers = itertools.count(1)


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(part.get("text") or part.get("content") or "") for part in content)
    return content or ""


def whole_text(request):
    return "\n".join([text_of(request.get("system")), *(text_of(m.get("content")) for m in request["messages"])])


def leading_text(request):
    """The system messages ahead of the first user message."""
    roles = [message["role"] for message in request["messages"]]
    return "\n".join(text_of(message["content"]) for message in request["messages"][: roles.index("user")])


class FakeModel(ThreadingHTTPServer):
    """Answers from `script`, and after that with `default`.

    An answer is text, a dict for a native call of ambient_memory, or a list of (tool, arguments) for parallel calls.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.script, self.default = [], [], COMPLETE
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def reply_to(self, request):
        # gptme asks for a title on a side thread. Saving one relinks the workspace under the running chat,
        # which can end it, and prints into the streamed reply. So the title is declined.
        if NO_TITLE in whole_text(request):
            return NO_TITLE
        self.requests.append(request)
        return self.script.pop(0) if self.script else self.default


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        shape = anthropic if "/messages" in self.path else openai
        whole, events = shape(self.server.reply_to(request))
        body = "".join(events) if request.get("stream") else json.dumps(whole)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def calls_in(reply):
    """Each with an id that no other call has."""
    calls = [("ambient_memory", reply)] if isinstance(reply, dict) else reply if isinstance(reply, list) else []
    return [(f"call_{next(_numbers)}", name, arguments) for name, arguments in calls]


def openai(reply):
    message, reason = {"role": "assistant", "content": reply}, "stop"
    calls = [
        {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (id, name, arguments) in enumerate(calls_in(reply))
    ]
    if calls:
        message, reason = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    frame = {"id": "1", "created": 0, "model": "fake"}
    chunks = [{"delta": message}, {"delta": {}, "finish_reason": reason}]
    events = [f"data: {json.dumps(frame | {'choices': [chunk | {'index': 0}]})}\n\n" for chunk in chunks]
    return frame | {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}, [
        *events,
        "data: [DONE]\n\n",
    ]


def anthropic(reply):
    usage = {"input_tokens": 1, "output_tokens": 1}
    frame = {"id": "1", "type": "message", "role": "assistant", "model": "fake", "usage": usage}
    calls = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls_in(reply)]
    blocks, reason = (calls, "tool_use") if calls else ([{"type": "text", "text": reply}], "end_turn")
    events = [{"type": "message_start", "message": frame | {"content": []}}]
    for index, block in enumerate(blocks):
        if calls:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": reply}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}, {"type": "message_stop"}]
    whole = frame | {"content": blocks, "stop_reason": reason}
    return whole, [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
