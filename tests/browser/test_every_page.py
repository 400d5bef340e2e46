import re

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from backend.core.texts import CATALOGUE
from backend.everyday.groups import EVERYDAY
from tests.support.browser import SCREENS
from tests.support.jobs import JOBS
from tests.support.services import StandIn
from tests.support.tour import walk

_SERIOUS = """async (rules) => (await axe.run({ resultTypes: ["violations"], ...rules })).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((node) => `${each.id}: ${node.html.slice(0, 120)}`))"""
_STILL = "document.getAnimations().forEach((each) => each.cancel())"
_CONTROLS = """[...document.querySelectorAll("h2, legend, label > span, .tab, .button, .status, .tag, .nav-places a")]
    .map((each) => each.textContent.trim())"""
# What the site's first admin was given in Chinese, such as the project's name, is their data.
_CHINESE = {
    pair["zh-TW"]
    for key, pair in CATALOGUE.items()
    if pair["zh-TW"] != pair["en"] and not key.startswith(("starter.", "common.other", "workflows.first"))
}


def test_no_page_has_a_serious_axe_finding_or_in_english_a_chinese_label(browser):
    findings, seen = {}, []

    def look(page, name):
        seen.append(name)
        if name.startswith("en-"):
            found = [
                each for each in page.evaluate(_CONTROLS) if each in _CHINESE and re.search("[\u4e00-\u9fff]", each)
            ]
        else:
            if not page.evaluate("'axe' in window"):
                page.evaluate(AXE_SCRIPT)
            found = []
            for scheme, rules in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
                page.emulate_media(color_scheme=scheme)
                page.evaluate(_STILL)
                found += [f"{scheme} {each}" for each in page.evaluate(_SERIOUS, rules)]
        findings.update(dict.fromkeys(found, name))

    walk(browser, look)
    assert (findings, len(seen) > 90) == ({}, True)


def test_three_whole_jobs_go_through_on_a_phone(visit, site, team, me, model):
    me.patch("/me", current_project_id=me.post("/projects", name="業務部")["id"])
    team.agent(tools=list(EVERYDAY))
    page = visit(site, "/", me, **SCREENS["phone"])
    with StandIn("searxng") as engine:
        site.admin.put("/services/search", provider="searxng", api_base=engine.url)
        for job in JOBS:
            job(page, model, lambda _: None)
    site.admin.put("/services/search", provider="")
    page.goto("/")
    expect(page.get_by_text("現在沒有事情在等你")).to_be_visible()
