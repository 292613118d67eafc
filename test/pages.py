"""Opens a page of Glow's from its file, in a Chromium that is offline."""

import base64
import time
from contextlib import contextmanager

from cross_targets.browser import PATIENCE_SECONDS, opened

MARKUP = "\"'></text></title></script><script>window.ran=1</script><img src=x onerror=window.ran=1>\\N &lt; \x1b[2J\n}"
WATCHER = """
window.problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed"), true);
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
"""


class Browser:
    def __init__(self, page):
        self.send, self.evaluate, self.drag = page.send, page.evaluate, page.drag
        self.send("Page.enable")
        self.send("Network.enable")
        self.send(
            "Network.emulateNetworkConditions", offline=True, latency=0, downloadThroughput=-1, uploadThroughput=-1
        )
        self.send("Page.addScriptToEvaluateOnNewDocument", source=WATCHER)
        self.resize(1280, 800)

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def load(self, path):
        self.send("Page.navigate", url=path.as_uri())
        self.wait_for("location.protocol == 'file:' && document.readyState == 'complete'")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)

    def box(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).textContent")

    def count(self, selector):
        return self.evaluate(f"document.querySelectorAll({selector!r}).length")

    def mouse(self, selector, kind, **parameters):
        box = self.box(selector)
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.send("Input.dispatchMouseEvent", type=kind, **place, **parameters)

    def click(self, selector):
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(selector, kind, button="left", clickCount=1)

    def search(self, text):
        self.click("#search")
        self.evaluate("document.getElementById('search').select()")
        self.send("Input.insertText", text=text)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def assert_is_sound(self):
        assert self.evaluate("[problems, window.ran ?? 0, performance.getEntriesByType('resource').length]") == [
            [],
            0,
            0,
        ]


@contextmanager
def browser(folder):
    with opened(folder, folder / "profile") as page:
        yield Browser(page)
