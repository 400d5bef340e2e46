from contextlib import ExitStack

import pytest
from playwright.sync_api import Locator, expect

from tests.support.browser import SCREENS, sign_in
from tests.support.served import WATCHED_COWORK, Served
from tests.support.servers import Mailbox
from tests.support.waiting import PATIENCE, eventually


@pytest.fixture(scope="session")
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture(scope="session")
def site(tmp_path_factory, mailbox):
    mail = {"smtp_url": mailbox.url, "mail_from": "cowork@example.com"}
    with Served(
        tmp_path_factory.mktemp("site"),
        WATCHED_COWORK,
        task_quiet_seconds=600,
        lease_seconds=2,
        allow_private_hosts="127.0.0.1",
        **mail,
    ) as site:
        yield site.set_up()
    assert '"level":"error"' not in site.log.read_text()


@pytest.fixture(autouse=True)
def _typing_waits_for_dialogs(monkeypatch):
    """Behind a dialog that has yet to close, `fill` would type nothing and report no error."""
    fill = Locator.fill

    def once_reachable(field, *arguments, **options):
        eventually(lambda: field.evaluate("(field) => !document.querySelector(':modal') || !!field.closest(':modal')"))
        fill(field, *arguments, **options)

    monkeypatch.setattr(Locator, "fill", once_reachable)


@pytest.fixture(params=SCREENS)
def screen(request):
    """A test that asks for it runs on a desktop and on a phone."""
    return request.param


@pytest.fixture
def visit(browser, request):
    """Opens a page in a new browser profile. No page may throw, break its policy, leave its site or scroll sideways."""
    screen = request.getfixturevalue("screen") if "screen" in request.fixturenames else "desktop"
    faults, contexts = [], []

    def visit(site, path, person=None, also=(), **options):
        context = stack.enter_context(browser.new_context(base_url=site.url, **SCREENS[screen] | options))
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE * 750)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        context.on(
            "request",
            lambda sent: (
                sent.url.startswith((site.url, *([also] if isinstance(also, str) else also))) or faults.append(sent.url)
            ),
        )
        contexts.append(context)
        if person:
            sign_in(context, person)
        page = context.new_page()
        page.goto(path)
        return page

    with ExitStack() as stack:
        yield visit
        for page in (page for context in contexts for page in context.pages):
            assert page.evaluate(_SIDEWAYS) == [], page.url
    assert faults == []


_SIDEWAYS = """[...document.querySelectorAll("html, .page, .thread, .dock, .sidebar-body, .top-bar")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""


@pytest.fixture
def watch(visit, site):
    """Opens a conversation as its person."""

    def watch(conversation, **options):
        page = visit(site, f"/chat/{conversation.id}", conversation.person, **options)
        expect(page.get_by_role("log")).to_be_attached()
        return page

    return watch
