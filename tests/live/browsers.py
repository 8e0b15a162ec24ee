"""One interface to the page: in Chromium through Playwright, and in WebKit through WebDriver."""

import base64
import json
import os
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2

from tests.live.conftest import eventually, free_port, listening
from tests.support import need_program

# Scripts for the page, each a function of one argument.
TEXT = """css => [...document.querySelectorAll(css)]
  .filter(e => e.checkVisibility()).map(e => e.innerText ?? '')"""
PLACE = "e => { const r = e.getBoundingClientRect(); return [r.x, r.y, r.width, r.height]; }"
BUTTON = f"""name => {{
  const isFree = (e) => e.checkVisibility() && !e.disabled && !e.closest("[inert]");
  const front = document.querySelector("dialog[open]") ?? document;
  const all = front.querySelectorAll("button, summary");
  const button = [...all].find((e) => isFree(e) && e.innerText.startsWith(name));
  button?.scrollIntoView({{ block: "end" }});
  // Clear of the picture and of the message.
  if (button && !button.closest("dialog, #news")) scrollBy(0, innerHeight / 5);
  return button && ({PLACE})(button);
}}"""
FILL = """([css, value]) => {
  const field = document.querySelector(css);
  field.value = [...(field.options ?? [])].find((each) => each.text === value)?.value ?? value;
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
}"""


class Browser:
    """Subclasses give `run`, `press`, `open` and `screenshot`. EDGESHOT_SCREENSHOTS keeps those."""

    def texts(self, css):
        return self.run(TEXT, css)

    def shows(self, css, words=""):
        try:
            eventually(lambda: any(words in each for each in self.texts(css)))
        except AssertionError:
            raise AssertionError(
                f"{css} lacks {words!r}: {self.texts(f'{css}, #message')}"
            ) from None

    def fill(self, css, value):
        self.run(FILL, [css, value])

    def tap(self, name):
        def settled_place():
            before = self.run(BUTTON, name)
            time.sleep(0.25)  # longer than the page takes to ask for its state
            return before == self.run(BUTTON, name) and before

        x, y, width, height = eventually(settled_place)
        self.press([(x + width / 2, y + height / 2)])

    def drag(self, start, end, midway=None):
        """In fractions of the picture."""
        eventually(lambda: self.run("() => (scrollTo(0, 0), picture.naturalWidth)"))
        x, y, width, height = self.run(f"() => ({PLACE})(picture)")
        self.press([(x + right * width, y + down * height) for right, down in (start, end)], midway)

    def keep(self, name):
        assert self.run("() => document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("EDGESHOT_SCREENSHOTS"):
            Path(folder, f"{type(self).__name__}-{self.width}-{name}.png").write_bytes(
                self.screenshot()
            )


class Chromium(Browser):
    def __init__(self, browser, width):
        self.width, self.faults = width, []
        self.page = browser.new_page(viewport={"width": width, "height": 740})
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.open, self.close = self.page.goto, self.page.close

    def run(self, script, argument=None):
        return self.page.evaluate(script, argument)

    def press(self, points, midway=None):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        self.page.mouse.move(*points[-1])
        midway and midway()
        self.page.mouse.up()

    def screenshot(self):
        return self.page.screenshot(full_page=True)


class WebKit(Browser):
    """Debian's webkit2gtk-driver, on a display such as xvfb-run gives."""

    def __init__(self, start, width):
        self.width, self.faults, port = width, [], free_port()
        start(need_program("WebKitWebDriver"), f"--port={port}")
        eventually(lambda: listening(port))
        self._address = f"http://127.0.0.1:{port}/session"
        self._address += "/" + self._ask("", {"capabilities": {}})["sessionId"]
        self._ask("/window/rect", {"width": width, "height": 780})

    def _ask(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(
            urllib.request.Request(self._address + path, data, method=method)
        ) as answer:
            return json.load(answer)["value"]

    def open(self, link):
        self._ask("/url", {"url": link})
        # Its window is no narrower than its toolbar.
        self.run("width => (document.body.style.width = `min(${width}px, 100%)`)", self.width)
        self.run(
            "() => (window.faults = [], addEventListener('error', (e) => faults.push(e.message)))"
        )

    def close(self):
        self.faults = self.run("() => faults")
        self._ask("", method="DELETE")

    def run(self, script, argument=None):
        return self._ask(
            "/execute/sync", {"script": f"return ({script})(arguments[0])", "args": [argument]}
        )

    def press(self, points, midway=None):
        def do(*actions):
            self._ask(
                "/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}
            )

        first, last = (
            {"type": "pointerMove", "x": round(x), "y": round(y)}
            for x, y in (points[0], points[-1])
        )
        do(first, {"type": "pointerDown", "button": 0}, last)
        midway and midway()
        do({"type": "pointerUp", "button": 0})

    def screenshot(self):
        return base64.b64decode(self._ask("/screenshot"))


class Camera(ThreadingHTTPServer):
    """A stream of MJPEG on loopback, which shows what it is told to, in a loop."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Stream)
        self.link, self.jpegs, self.fps = f"http://127.0.0.1:{self.server_port}/", [], 5
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def shows(self, *frames, fps=5):
        """With no frames, it is down."""
        self.jpegs = [
            cv2.imencode(".jpg", each[..., ::-1] if each.ndim == 3 else each)[1].tobytes()
            for each in frames
        ]
        self.fps = fps


class _Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.server.jpegs else 503)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        index = 0
        while jpegs := self.server.jpegs:
            jpeg, index = jpegs[index % len(jpegs)], index + 1
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            try:
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            except OSError:
                return
            time.sleep(1 / self.server.fps)

    def log_message(self, *_):
        pass
