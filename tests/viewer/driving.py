"""Using the viewer as a person would: a real server, and a mouse on the page."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

COLD_START_MS = 180_000  # the first run compiles
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )


@contextmanager
def served(*arguments):
    """Run `dualjit view`, give its address, and kill it without warning."""
    command = [sys.executable, "-m", "dualjit", "view", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().split()[-1].decode()
        finally:
            server.kill()


class User:
    def __init__(self, browser, shape):
        self.page, self.shape = browser.new_page(viewport={"width": 1366, "height": 768}), shape
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))

    def open(self, address):
        self.page.goto(address)
        self.page.wait_for_function("() => document.querySelector('#canvas[data-frame]')")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def go_to(self, frame):
        self.page.fill("#frame", str(frame + 1))
        self.page.keyboard.press("Enter")
        self.sees(frame)

    def sees(self, frame):
        expect(self.page.locator("#canvas")).to_have_attribute("data-frame", str(frame + 1))

    def on_screen(self, x, y):
        """Where an image point is while the whole picture is shown."""
        area, (height, width) = self.page.locator("#canvas").bounding_box(), self.shape
        scale = min(area["width"] / width, area["height"] / height)
        return (
            area["x"] + area["width"] / 2 + (x - width / 2) * scale,
            area["y"] + area["height"] / 2 + (y - height / 2) * scale,
        )

    def click(self, x, y):
        self.page.mouse.click(*self.on_screen(x, y))

    def drag(self, x1, y1, x2, y2):
        self.page.mouse.move(*self.on_screen(x1, y1))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(x2, y2), steps=3)
        self.page.mouse.up()

    @contextmanager
    def changing(self):
        """Wait until the page has sent what the block does, and has seen the outcome."""
        with self.page.expect_response(lambda response: response.request.method == "POST") as sent:
            yield
        assert sent.value.ok, sent.value.text()
        self.page.evaluate("import('./api.js').then((api) => api.poll())")

    def waits_for_the_result(self):
        expect(self.page.locator("#status")).to_contain_text("Tracked and", timeout=COLD_START_MS)
