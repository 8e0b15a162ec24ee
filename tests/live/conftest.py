"""Real processes, on loopback."""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time

import pytest

PATIENCE = 90  # seconds; only a failing test waits this long


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process(subprocess.Popen):
    def __init__(self, command, environment):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(list(map(str, command)), env=os.environ | environment, bufsize=0, **pipes)
        self._lines, self.messages = queue.Queue(), []
        self._readers = [
            threading.Thread(
                target=lambda pipe=pipe, keep=keep: [keep(line.decode()) for line in pipe],
                daemon=True,
            )
            for pipe, keep in ((self.stdout, self._lines.put), (self.stderr, self.messages.append))
        ]
        for reader in self._readers:
            reader.start()

    def event(self):
        record = json.loads(self._lines.get(timeout=PATIENCE))
        return record["event"], record["label"]

    def stop(self):
        self.terminate()
        return self.finish()

    def finish(self):
        status = self.wait(PATIENCE)
        for reader in self._readers:
            reader.join(5)
        return status

    def remaining(self):
        return [self.event() for _ in range(self._lines.qsize())]


@pytest.fixture
def start():
    """Start a program; a first argument that is not one is a command of edgeshot's."""
    started = []

    def start(*command, **environment):
        if command[0] in ("watch", "serve", "enroll", "calibrate"):
            command = sys.executable, "-m", "edgeshot", *command, "--json"
        started.append(Process(command, environment))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
