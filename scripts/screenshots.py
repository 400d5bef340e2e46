"""Saves each screen of the tour in `screenshots/`, and copies those that the docs show."""

import shutil
from pathlib import Path

from playwright.sync_api import Page

from tests.support.browser import SCREENS, chromium
from tests.support.tour import walk

FOLDER = Path("screenshots")
IN_THE_DOCS = {
    "task": "task-desktop",
    "home": "needs-you-phone",
    "record": "work-record-desktop",
    "workflow": "workflow-desktop",
}


def shoot(page: Page, name: str) -> None:
    """On both screens, and in the dark on a desktop."""
    for screen, scheme in (("phone", "light"), ("desktop", "dark"), ("desktop", "light")):
        page.set_viewport_size(SCREENS[screen]["viewport"])
        page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        page.screenshot(path=FOLDER / f"{name}-{screen}-{scheme}.png", animations="disabled")


with chromium() as browser:
    walk(browser, shoot)
for name, screen in IN_THE_DOCS.items():
    shutil.copy(FOLDER / f"{screen}-light.png", f"docs/images/{name}.png")
