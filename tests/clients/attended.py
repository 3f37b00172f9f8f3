"""Claude Code and Codex as an editor drives them, so that a test can play the user who answers and interrupts."""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager
from itertools import count


class Connection:
    """JSON Lines on a client's standard input and output. `answer` gives the user's reply to a message, if any."""

    def __init__(self, process, model, answer):
        self.process, self.model, self.answer = process, model, answer
        self.messages, self.ids = queue.Queue(), count(1)
        threading.Thread(target=lambda: list(map(self.messages.put, process.stdout)), daemon=True).start()

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, is_awaited):
        while not is_awaited(message := json.loads(self.messages.get(timeout=120))):
            if reply := self.answer(message):
                self.send(reply)
        return message

    def call(self, method, **params):
        self.send({"id": (id := f"call {next(self.ids)}"), "method": method, "params": params})
        return self.until(lambda message: message.get("id") == id)["result"]


@contextmanager
def connected(agent, words, answer):
    with agent.model() as model:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        command, variables = [agent.program, *words(model.url)], agent.environment(model.url)
        process = subprocess.Popen(command, cwd=agent.workspace, env=variables, **pipes)
        try:
            yield Connection(process, model, answer)
            process.stdin.close()
            process.wait(60)
        finally:
            process.kill()
