"""Headless Chromium, driven through its DevTools pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Tab:
    def __init__(self, process):
        self.process, self.numbers, self.session = process, count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")

    def call(self, method, **params):
        message = {"id": next(self.numbers), "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        reply = self._await("id", message["id"])
        assert "result" in reply, reply
        return reply["result"]

    def open(self, address):
        self.call("Page.navigate", url=address)
        self._await("method", "Page.loadEventFired")

    def show(self, width, media="screen"):
        self.call("Emulation.setEmulatedMedia", media=media)
        self.call("Emulation.setScrollbarsHidden", hidden=True)
        sizes = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **sizes)

    def value(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def _await(self, key, value):
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "Chromium has ended"
                text += byte
            if (message := json.loads(text)).get(key) == value:
                return message


@contextmanager
def new_tab(profile):
    # Chromium reads commands from descriptor 3, and replies on 4.
    command = ["sh", "-c", 'exec timeout 300 "$@" 3<&0 4>&1 >/dev/null', "sh", CHROMIUM, *FLAGS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, f"--user-data-dir={profile}"], **pipes) as process:
        yield Tab(process)  # it ends when its pipe is closed
