"""Reports in a real Chromium, opened from the disk."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=path, args=["--disable-quic"]) as browser:
        yield browser


class Desk:
    """One person's browser. Any script error, and any request that is not for a file at hand, is a fault."""

    def __init__(self, browser, width=1400):
        self.context, self.faults = browser.new_context(viewport={"width": width, "height": 900}), []
        self.context.on("weberror", lambda error: self.faults.append(error.error.stack))
        self.context.on("requestfailed", lambda request: self.faults.append(request.url))
        self.context.on("request", lambda one: one.url.startswith("http") and self.faults.append(one.url))

    def open(self, folder):
        self.page = self.context.new_page()
        self.page.goto((folder / "report.html").as_uri())
        self.page.wait_for_selector("#count:not(:empty)")
        return self.page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def note(self, text):
        self.press("n")
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def column(self, heading):
        headings = self.page.locator("#table th").all_text_contents()
        place = next(index for index, text in enumerate(headings, 1) if text.startswith(heading))
        return self.page.locator(f"#table tbody td:nth-child({place})").all_text_contents()

    def verdicts(self):
        return dict(zip(self.column("Id"), self.column("Verdict"), strict=True))

    def selected(self):
        return self.page.inner_text("#name").removeprefix("Contact ")

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button, exact=True).click()
        return Path(download.value.path())

    def save(self, folder):
        shutil.copy(self.download("Save review"), folder / "review.json")
        return json.loads((folder / "review.json").read_bytes())

    def load(self, path):
        self.page.set_input_files("#review-file", path)
        return self.page.wait_for_selector(f"#message:has-text('{path.name}')").inner_text()

    def middle(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def settle(self):
        """Until every tile has loaded and been painted."""
        self.page.wait_for_function("() => !chores.size && [...images.values()].every((entry) => entry.isSettled)")
