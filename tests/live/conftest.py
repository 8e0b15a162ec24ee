"""Real processes, on loopback."""

import getpass
import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import paho.mqtt.client as paho
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import need_program

PATIENCE = 90  # seconds; only a failing test waits this long
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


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


@pytest.fixture
def broker(start, tmp_path):
    """Wants a password, and has a second port for TLS."""
    port, secure = free_port(), free_port()
    passwords, key, certificate = (tmp_path / name for name in ("passwords", "key", "certificate"))
    subprocess.check_call([need_program("mosquitto_passwd"), "-b", "-c", passwords, "me", "p@ss"])
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [need_program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    (tmp_path / "conf").write_text(
        f"user {getpass.getuser()}\npassword_file {passwords}\nlistener {port} 127.0.0.1\n"
        f"listener {secure} 127.0.0.1\ncertfile {certificate}\nkeyfile {key}\n"
    )
    clients = []

    def run():
        process = start(need_program("mosquitto"), "-c", tmp_path / "conf")
        eventually(lambda: listening(port))
        return process

    def listen():
        client, seen, subscribed = paho.Client(paho.CallbackAPIVersion.VERSION2), {}, []
        client.username_pw_set("me", "p@ss")
        client.on_message = lambda _, __, message: seen.update(
            {message.topic: message.payload.decode()}
        )
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        clients.append(client)
        eventually(lambda: subscribed)
        return client, seen

    url = f"mqtt://me:p%40ss@127.0.0.1:{port}"
    yield SimpleNamespace(
        url=url, port=port, secure=secure, certificate=certificate, run=run, listen=listen
    )
    for client in clients:
        client.disconnect()
        client.loop_stop()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_program("chromium"), args=QUIET)
