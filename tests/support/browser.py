"""A real Chromium, from PATH or the CHROMIUM variable."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from backend.accounts.sign_ins import COOKIE
from tests.support.client import PASSWORD
from tests.support.waiting import PATIENCE

SCREENS = {
    "desktop": {"viewport": {"width": 1440, "height": 900}},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium draws its own address bar with web pages, which takes a second of CPU for each profile. The option replaces
# Playwright's, so it also repeats those of its features that would change how pages behave.
_QUIET.append(
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,"
    "InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,MediaRouter,PaintHolding,"
    "ThirdPartyStoragePartitioning,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,Translate"
)

expect.set_options(timeout=PATIENCE * 750)


@contextmanager
def chromium():
    on_path = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or next(on_path), args=_QUIET)
        yield browser
        browser.close()


def sign_in(context, person):
    answer = context.request.post(
        f"{person.site.url}/api/v1/session", data={"email": person.email, "password": PASSWORD}
    )
    assert answer.ok, answer.text()
    return next(each["value"] for each in context.cookies() if each["name"] == COOKIE)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def box(page):
    return page.get_by_role("textbox", name="訊息", exact=True)


def sidebar(page):
    return page.get_by_role("complementary", name="側欄")


def open_sidebar(page):
    expect(page.get_by_role("log", include_hidden=True)).to_be_attached()
    if not sidebar(page).is_visible():
        button(page, "打開側欄").click()
    return sidebar(page)


def payload(name, content):
    """For a file input."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def downloaded(page, link_name):
    with page.expect_download() as download:
        page.get_by_role("link", name=link_name, exact=True).click()
    return download.value.suggested_filename, download.value.path().read_bytes()
