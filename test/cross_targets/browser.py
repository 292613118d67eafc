"""Serves a folder on this machine, and drives Chromium through its DevTools pipe."""

import functools
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from oracle import optional_tool

FLAGS = (
    *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"),
    *("disable-component-update", "no-proxy-server", "remote-debugging-pipe", "window-size=800,700"),
    "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
PATIENCE_SECONDS = 300


class Page:
    def __init__(self, process, url):
        self._process, self._session, self._unread = process, {}, b""
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **tab)
        self.send("Page.navigate", url=url)

    def send(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters, **self._session}
        os.write(self._process.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                more = os.read(self._process.stdout.fileno(), 2**16)
                assert more, "Chromium has ended"
                self._unread += more
            message, self._unread = self._unread.split(b"\0", 1)
            if "id" in (reply := json.loads(message)):
                assert "error" not in reply, reply
                return reply["result"]

    def evaluate(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def drag(self, element, points):
        """With the mouse, through points that count from the element's corner."""
        box = self.evaluate(f"document.getElementById('{element}').getBoundingClientRect().toJSON()")
        moves = (("mouseMoved", point) for point in points[1:])
        for kind, (x, y) in [("mousePressed", points[0]), *moves, ("mouseReleased", points[-1])]:
            place = {"x": box["x"] + x, "y": box["y"] + y}
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)


@contextmanager
def opened(folder, profile):
    """The folder's index.html."""
    browser = optional_tool("chromium", "chromium-browser", "google-chrome")
    flags = [f"--{flag}" for flag in (*FLAGS, f"user-data-dir={profile}", *["no-sandbox"] * (os.geteuid() == 0))]
    # Chromium wants its pipes as descriptors 3 and 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", browser, *flags]
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (watchdog := threading.Timer(PATIENCE_SECONDS, process.kill)).start()
        try:
            yield Page(process, f"http://127.0.0.1:{server.server_port}/")
        finally:
            watchdog.cancel()
            process.terminate()
            server.shutdown()
